// Format 1 held each of a model's files in one row, and a compiled model's images as raw pixels.

#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "server/store/file_parts.h"

namespace orrery::server {

// A row of format 1's `model_files`, converted to what format 2 stores.
class UpgradedFile {
 public:
  // It packs a compiled model without importing it again, so the model and its hash stay the same.
  // A file that cannot be read is kept as it is, and is found to be damaged when it is used.
  static absl::StatusOr<UpgradedFile> From(std::string_view kind, uint64_t crc32,
                                           std::string_view bytes);

  // They point into this object.
  std::vector<FilePart> Parts() const;

 private:
  std::string bytes_;
  bool damaged_ = false;
};

}  // namespace orrery::server
