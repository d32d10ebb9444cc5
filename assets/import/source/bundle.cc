#include "assets/import/source/bundle.h"

#include <absl/strings/str_join.h>

#include <optional>

#include "assets/bundle/paths.h"
#include "assets/bundle/zip.h"
#include "assets/import/source/unpack.h"
#include "sim/base/check.h"
#include "sim/base/error.h"

namespace orrery::assets {

absl::StatusOr<Bundle> Bundle::Open(std::string_view filename, std::string bytes,
                                    const BundleLimits& limits) {
  std::vector<File> files;
  if (IsZip(bytes)) {
    ORRERY_ASSIGN_OR_RETURN(files, UnzipModel(filename, bytes, limits));
  } else {
    files.push_back({absl::StrJoin(SplitPath(filename), "/"), std::move(bytes)});
  }
  return Bundle(std::move(files), limits);
}

Bundle::Bundle(std::vector<File> files, const BundleLimits& limits)
    : files_(std::move(files)), limits_(limits) {
  ORRERY_CHECK(!files_.empty());
}

const Bundle::File* Bundle::Find(std::string_view reference) const {
  const std::optional<size_t> found = Resolve(files_, reference, main().path);
  return found ? &files_[*found] : nullptr;
}

}  // namespace orrery::assets
