#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace orrery::assets {

struct BundleLimits {
  uint64_t max_unpacked_bytes = 1 << 30;  // --max-unpacked-bytes
  uint32_t max_files = 4096;              // --max-bundle-files
  int max_texture_side = 8192;            // --max-texture-side
  uint64_t max_texture_bytes = 1 << 30;   // --max-texture-bytes: of one model, at 4 bytes a pixel.
};

// A model's file and its companions, in memory. Importers read through this and nothing else, so no
// name in a model can reach the disk.
class Bundle {
 public:
  struct File {
    std::string path;  // From the bundle's root, with forward slashes.
    std::string bytes;
  };

  // `bytes` is a model file or a zip. In a zip, `filename` picks the model; if it is empty or names
  // the zip itself, there must be only one.
  static absl::StatusOr<Bundle> Open(std::string_view filename, std::string bytes,
                                     const BundleLimits& limits = {});

  // The first file is the model.
  explicit Bundle(std::vector<File> files, const BundleLimits& limits = {});

  const File& main() const { return files_.front(); }
  const std::vector<File>& files() const { return files_; }
  const BundleLimits& limits() const { return limits_; }

  // The file that the model means by `reference`, or null. Pass the text as it stands in the model:
  // backslashes, another letter case, percent-escapes and absolute paths are all understood.
  const File* Find(std::string_view reference) const;

 private:
  std::vector<File> files_;
  BundleLimits limits_;
};

}  // namespace orrery::assets
