#include "assets/import/source/unpack.h"

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <string>
#include <utility>

#include "assets/bundle/format.h"
#include "assets/bundle/paths.h"
#include "assets/bundle/zip.h"
#include "sim/base/error.h"

namespace orrery::assets {
namespace {

using Files = std::vector<Bundle::File>;

constexpr int kMaxNestedZips = 3;

std::vector<size_t> IndicesOf(const Files& files, const auto& is_wanted) {
  std::vector<size_t> indices;
  for (size_t i = 0; i < files.size(); ++i) {
    if (is_wanted(files[i])) indices.push_back(i);
  }
  return indices;
}

// By name first, because any JSON file beside a model starts as a glTF does. A file for printing is
// usually a plainer copy of a model that comes with it.
std::vector<size_t> ModelsAmong(const Files& files) {
  const auto is_named = [](const Bundle::File& file) {
    return FormatByName(file.path).has_value();
  };
  std::vector<size_t> models = IndicesOf(files, [&](const Bundle::File& file) {
    const std::optional<ModelFormat> format = FormatByName(file.path);
    return format && format != ModelFormat::kStl && format != ModelFormat::kPly &&
           format != ModelFormat::k3mf;
  });
  if (models.empty()) models = IndicesOf(files, is_named);
  return models;
}

bool IsInnerZip(const Bundle::File& file) {
  return HasZipExtension(file.path) && IsZip(file.bytes);
}

std::string SomePaths(const Files& files, const std::vector<size_t>& indices) {
  constexpr size_t kMaxShown = 4;
  std::vector<std::string> shown;
  for (size_t i = 0; i < std::min(indices.size(), kMaxShown); ++i) {
    shown.push_back(Quoted(files[indices[i]].path));
  }
  return absl::StrJoin(shown, ", ") + (indices.size() > kMaxShown ? ", ..." : "");
}

// A 3MF file is a zip whose list of relationships names its main part.
std::optional<size_t> MainPartOf3mf(const Files& files) {
  const auto list = std::ranges::find(files, "_rels/.rels", &Bundle::File::path);
  if (list == files.end()) return std::nullopt;
  const std::vector<size_t> parts = IndicesOf(files, [](const Bundle::File& file) {
    return ExtensionOf(file.path) == "model" || FormatByContent(file.bytes) == ModelFormat::k3mf;
  });
  if (parts.empty()) return std::nullopt;
  const auto named = std::ranges::find_if(
      parts, [&](size_t part) { return absl::StrContains(list->bytes, files[part].path); });
  return named != parts.end() ? *named : parts.front();
}

// The model that `filename` names, or else the only one.
absl::StatusOr<size_t> PickModel(const Files& files, std::string_view filename) {
  if (const std::optional<size_t> part = MainPartOf3mf(files)) return *part;
  const std::optional<size_t> named = Resolve(files, filename, "");
  if (named && !HasZipExtension(filename)) return *named;

  std::vector<size_t> models = ModelsAmong(files);
  if (models.empty() && std::ranges::none_of(files, IsInnerZip)) {
    models = IndicesOf(files, [](const auto& file) { return FormatByContent(file.bytes); });
  }
  if (models.empty()) {
    const std::vector<size_t> others =
        IndicesOf(files, [](const auto& file) { return !HasCompanionExtension(file.path); });
    return InvalidArgument("NO_MODEL_IN_ZIP", "the zip holds no %s file%s", kModelFormatNames,
                           others.empty() ? "" : "; it has " + SomePaths(files, others));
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

// Unpacks the zips of one upload, all within one set of limits.
class Unpacker {
 public:
  explicit Unpacker(const BundleLimits& limits) : limits_(limits) {}

  // `folder` is empty, or ends with a slash.
  absl::Status Add(std::string_view zip, const std::string& folder, Files& files) {
    ORRERY_ASSIGN_OR_RETURN(std::vector<ZipEntry> entries,
                            ReadZip(zip, limits_.max_unpacked_bytes, limits_.max_files, unpacked_));
    for (ZipEntry& entry : entries) {
      unpacked_.bytes += entry.bytes.size();
      ++unpacked_.files;
      files.push_back({folder + entry.path, std::move(entry.bytes)});
    }
    // The order of packing must not decide which of two equally good files a name finds.
    std::ranges::stable_sort(files, {}, &Bundle::File::path);
    return absl::OkStatus();
  }

  absl::Status ReplaceInnerZips(Files& files) {
    const auto inner = std::ranges::stable_partition(files, std::not_fn(IsInnerZip));
    const Files zips(std::make_move_iterator(inner.begin()), std::make_move_iterator(inner.end()));
    files.erase(inner.begin(), inner.end());
    for (const Bundle::File& zip : zips) {
      const std::string folder = zip.path.substr(0, zip.path.rfind('.')) + "/";
      ORRERY_RETURN_IF_ERROR(Within(Quoted(zip.path), Add(zip.bytes, folder, files)));
    }
    return absl::OkStatus();
  }

 private:
  BundleLimits limits_;
  UnpackedSize unpacked_;
};

}  // namespace

absl::StatusOr<Files> UnzipModel(std::string_view filename, std::string_view zip,
                                 const BundleLimits& limits) {
  Unpacker unpacker(limits);
  Files files;
  ORRERY_RETURN_IF_ERROR(unpacker.Add(zip, "", files));
  for (int depth = 0; depth <= kMaxNestedZips; ++depth) {
    const absl::StatusOr<size_t> model = PickModel(files, filename);
    if (!model.ok()) {
      if (ReasonOf(model.status()) != "NO_MODEL_IN_ZIP" ||
          std::ranges::none_of(files, IsInnerZip)) {
        return model.status();
      }
      ORRERY_RETURN_IF_ERROR(unpacker.ReplaceInnerZips(files));
    } else if (IsZip(files[*model].bytes)) {
      // A 3MF file holds all that it needs.
      const Bundle::File package = std::move(files[*model]);
      files.clear();
      filename = "";
      ORRERY_RETURN_IF_ERROR(Within(Quoted(package.path), unpacker.Add(package.bytes, "", files)));
    } else {
      std::rotate(files.begin(), files.begin() + *model, files.begin() + *model + 1);
      return files;
    }
  }
  return InvalidArgument("NO_MODEL_IN_ZIP", "the zip holds zips more than %d deep; unpack it",
                         kMaxNestedZips);
}

std::optional<size_t> Resolve(const Files& files, std::string_view reference,
                              std::string_view from) {
  std::vector<std::string> paths;
  paths.reserve(files.size());
  for (const Bundle::File& file : files) paths.push_back(file.path);
  return ResolveReference(reference, from, paths);
}

}  // namespace orrery::assets
