#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace orrery::assets {

struct ZipEntry {
  std::string path;  // UTF-8, with forward slashes.
  std::string bytes;
};

// What the other zips of one upload have unpacked, which counts against the same limits.
struct UnpackedSize {
  uint64_t bytes = 0;
  size_t files = 0;
};

bool IsZip(std::string_view bytes);

// The plain files of a zip, less those that macOS adds. It counts what really comes out, since a
// header can state any size.
absl::StatusOr<std::vector<ZipEntry>> ReadZip(std::string_view zip, uint64_t max_unpacked_bytes,
                                              uint32_t max_files, UnpackedSize before = {});

// It holds no dates or owners, so equal entries give equal bytes.
absl::StatusOr<std::string> WriteZip(std::span<const ZipEntry> entries);

}  // namespace orrery::assets
