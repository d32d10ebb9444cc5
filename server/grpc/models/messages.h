// Between the library's types and ModelService's messages.

#pragma once

#include <absl/status/statusor.h>

#include <stop_token>
#include <string>

#include "orrery/v1/model.pb.h"
#include "server/host/models/model_library.h"

namespace orrery::server {

void Describe(const ModelLibrary::Entry& entry, v1::ModelInfo& info);

// All that can be told before the file has come.
absl::Status CheckHeader(const v1::UploadModelHeader& header);

// Does what a checked header asks with the file. It blocks.
absl::StatusOr<ModelLibrary::Entry> ApplyUpload(ModelLibrary& library,
                                                const v1::UploadModelHeader& header,
                                                std::string bytes, const std::stop_token& stop);

}  // namespace orrery::server
