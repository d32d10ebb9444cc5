#pragma once

#include <absl/status/statusor.h>

#include "server/import/process/descriptor.h"
#include "server/import/process/importer.h"

namespace orrery::server {

// Runs one import in a child, and blocks until the child is gone. It is killed when its time is up
// or `cancel` becomes readable.
absl::StatusOr<ImportedModel> RunImport(const ImportRequest& request,
                                        const Importer::Options& options, const Descriptor& cancel);

absl::Status ImportCancelled();

// For a system call that has failed with `error`.
absl::Status CannotStartImport(int error);

}  // namespace orrery::server
