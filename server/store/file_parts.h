// A model's files are stored in parts, because pg_dump fails on a row of 512 MiB, and neither
// database takes one of 1 GB.

#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "server/store/store.h"

namespace orrery::server {

inline constexpr size_t kFilePartBytes = 1 << 20;

// One row of the table `model_parts` or `history`.
struct FilePart {
  uint64_t part = 0;  // From 0.
  uint64_t parts = 0;
  uint64_t crc32 = 0;
  std::string_view bytes;
};

// The parts point into `bytes`. An empty file has one, so that it differs from a missing file.
std::vector<FilePart> SplitFile(std::string_view bytes);

// Joins the parts of a model's file, and checks that none is missing or damaged.
class FileReader {
 public:
  FileReader(std::string_view name, uint64_t revision, ModelFile file)
      : name_(name), revision_(revision), file_(file) {}

  // Parts must come in order.
  void Take(const FilePart& part);
  // NOT_FOUND if there was no part.
  absl::StatusOr<std::string> Finish() &&;

 private:
  const std::string_view name_;
  const uint64_t revision_;
  const ModelFile file_;
  std::string bytes_;
  uint64_t taken_ = 0;
  uint64_t parts_ = 0;
  bool checksums_match_ = true;
};

// Joins the parts of each chunk of a history, and passes the chunks on to a visitor.
class ChunkReader {
 public:
  explicit ChunkReader(Store::ChunkVisitor visit) : visit_(visit) {}

  // In the order of number and part.
  absl::Status Take(uint64_t number, const FilePart& part);
  absl::Status Finish();

 private:
  const Store::ChunkVisitor visit_;
  uint64_t number_ = 0;  // 0 before the first chunk.
  uint64_t parts_ = 0;
  uint64_t sound_parts_ = 0;
  std::string bytes_;
};

}  // namespace orrery::server
