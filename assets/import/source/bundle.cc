#include "assets/import/source/bundle.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <optional>

#include "assets/bundle/format.h"
#include "assets/bundle/paths.h"
#include "assets/bundle/zip.h"
#include "sim/base/check.h"
#include "sim/base/error.h"

namespace orrery::assets {
namespace {

using Files = std::vector<Bundle::File>;

std::optional<size_t> Resolve(const Files& files, std::string_view reference,
                              std::string_view from) {
  std::vector<std::string> paths;
  paths.reserve(files.size());
  for (const Bundle::File& file : files) paths.push_back(file.path);
  return ResolveReference(reference, from, paths);
}

// By name first, because any JSON file beside a model starts as a glTF does.
std::vector<size_t> ModelsAmong(const Files& files) {
  std::vector<size_t> by_name;
  std::vector<size_t> by_content;
  for (size_t i = 0; i < files.size(); ++i) {
    if (FormatByName(files[i].path)) {
      by_name.push_back(i);
    } else if (FormatByContent(files[i].bytes)) {
      by_content.push_back(i);
    }
  }
  return by_name.empty() ? by_content : by_name;
}

std::string SomePaths(const Files& files, const std::vector<size_t>& indices) {
  constexpr size_t kMaxShown = 4;
  std::vector<std::string> shown;
  for (size_t i = 0; i < std::min(indices.size(), kMaxShown); ++i) {
    shown.push_back(Quoted(files[indices[i]].path));
  }
  return absl::StrJoin(shown, ", ") + (indices.size() > kMaxShown ? ", ..." : "");
}

absl::StatusOr<size_t> PickModel(const Files& files, std::string_view filename) {
  if (const std::optional<size_t> named = Resolve(files, filename, "")) return *named;

  const std::vector<size_t> models = ModelsAmong(files);
  if (models.empty()) {
    return InvalidArgument("NO_MODEL_IN_ZIP", "the zip holds no %s file", kModelFormatNames);
  }
  if (FormatByName(filename)) {
    return InvalidArgument("NO_MODEL_IN_ZIP", "filename: the zip holds no %s; it has %s",
                           Quoted(filename), SomePaths(files, models));
  }
  if (models.size() > 1) {
    return InvalidArgument("SEVERAL_MODELS_IN_ZIP",
                           "filename: the zip holds %d models; name one of %s", models.size(),
                           SomePaths(files, models));
  }
  return models.front();
}

}  // namespace

absl::StatusOr<Bundle> Bundle::Open(std::string_view filename, std::string bytes,
                                    const BundleLimits& limits) {
  Files files;
  if (!IsZip(bytes)) {
    files.push_back({absl::StrJoin(SplitPath(filename), "/"), std::move(bytes)});
    return Bundle(std::move(files), limits);
  }

  ORRERY_ASSIGN_OR_RETURN(std::vector<ZipEntry> entries,
                          ReadZip(bytes, limits.max_unpacked_bytes, limits.max_files));
  for (ZipEntry& entry : entries) files.push_back({std::move(entry.path), std::move(entry.bytes)});
  // The order of packing must not decide which of two equally good files a name finds.
  std::ranges::stable_sort(files, {}, &File::path);
  ORRERY_ASSIGN_OR_RETURN(const size_t model, PickModel(files, filename));
  std::rotate(files.begin(), files.begin() + model, files.begin() + model + 1);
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
