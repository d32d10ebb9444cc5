// A chunk of history, to and from the form in which it is stored.

#pragma once

#include <absl/status/statusor.h>

#include <span>

#include "orrery/stored/stored.pb.h"
#include "server/host/archive/changes.h"
#include "sim/history/chunk.h"

namespace orrery::server {

void WriteHistoryHeader(const HistoryChanges& history, stored::WorldHeader& header);

// A retired model that cannot be packed is left out, with a warning.
stored::HistoryChunk EncodeChunk(const HistoryChunk& chunk);

// `models` has one for each of the message's. The chunk lacks its retired models.
absl::StatusOr<HistoryChunk> DecodeChunk(const stored::HistoryChunk& message,
                                         std::span<const ModelRef> models);

}  // namespace orrery::server
