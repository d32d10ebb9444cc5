// The table `model_parts`. Each function runs inside its caller's transaction, which must be the
// only one that writes the model.

#pragma once

#include <span>
#include <string_view>

#include "server/store/file_parts.h"
#include "server/store/postgres/paced_writer.h"

namespace orrery::server::postgres {

absl::Status PutFile(PacedWriter& writer, std::string_view model, std::string_view kind,
                     std::span<const FilePart> parts);
absl::Status DeleteFiles(PacedWriter& writer, std::string_view model);

}  // namespace orrery::server::postgres
