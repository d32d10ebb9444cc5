#include "server/store/file_parts.h"

#include <algorithm>
#include <utility>

#include "server/store/checks.h"
#include "sim/base/error.h"

namespace orrery::server {

std::vector<FilePart> SplitFile(std::string_view bytes) {
  const size_t count = std::max<size_t>(1, (bytes.size() + kFilePartBytes - 1) / kFilePartBytes);
  std::vector<FilePart> parts;
  parts.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    const std::string_view part = bytes.substr(i * kFilePartBytes, kFilePartBytes);
    parts.push_back({i, count, Crc32(part), part});
  }
  return parts;
}

void FileReader::Take(const FilePart& part) {
  ++taken_;
  parts_ = part.parts;
  checksums_match_ &= part.crc32 == Crc32(part.bytes);
  bytes_ += part.bytes;
}

absl::StatusOr<std::string> FileReader::Finish() && {
  if (taken_ == 0) return NoSuchRevision(name_, revision_);
  if (taken_ == parts_ && checksums_match_) return std::move(bytes_);
  return DataLoss("STORE_DAMAGED", "the %s file of model %s %s", KindOf(file_), Quoted(name_),
                  checksums_match_ ? "lacks a part" : "fails its checksum");
}

absl::Status ChunkReader::Take(uint64_t number, const FilePart& part) {
  if (number != number_) {
    ORRERY_RETURN_IF_ERROR(Finish());
    number_ = number;
    sound_parts_ = 0;
    bytes_.clear();
  }
  parts_ = part.parts;
  if (part.crc32 == Crc32(part.bytes)) ++sound_parts_;
  bytes_ += part.bytes;
  return absl::OkStatus();
}

absl::Status ChunkReader::Finish() {
  if (number_ == 0) return absl::OkStatus();
  return visit_(number_, sound_parts_ == parts_ ? std::string_view(bytes_) : std::string_view());
}

}  // namespace orrery::server
