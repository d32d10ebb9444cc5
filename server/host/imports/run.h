#pragma once

#include <absl/status/statusor.h>

#include "server/host/imports/descriptor.h"
#include "server/host/imports/importer.h"

namespace orrery::server {

// Runs one import in a child, and blocks until the child is gone. It is killed when its time is up
// or `cancel` becomes readable.
absl::StatusOr<ImportedModel> RunImport(const assets::ImportRequest& request,
                                        const Importer::Options& options, const Descriptor& cancel);

absl::Status ImportCancelled();

// For a system call that has failed with `error`.
absl::Status CannotStartImport(int error);

}  // namespace orrery::server
