#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string_view>
#include <vector>

#include "assets/import/source/bundle.h"

namespace orrery::assets {

// The files of a zip, with its model first. `filename` is as for Bundle::Open. If no such model is
// among them, the zips within it are unpacked too: "source/a.zip" into "source/a/".
absl::StatusOr<std::vector<Bundle::File>> UnzipModel(std::string_view filename,
                                                     std::string_view zip,
                                                     const BundleLimits& limits);

// Which of `files` the one at `from` means by `reference`.
std::optional<size_t> Resolve(const std::vector<Bundle::File>& files, std::string_view reference,
                              std::string_view from);

}  // namespace orrery::assets
