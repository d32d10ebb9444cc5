#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace orrery::server::http {

// What a Range header asks of a file.
struct ByteRange {
  // Nothing if the header is absent or malformed, or names several ranges. The whole file is the
  // answer then.
  static std::optional<ByteRange> Parse(std::string_view header, uint64_t file_bytes);

  bool satisfiable() const { return begin < end; }

  uint64_t begin = 0;
  uint64_t end = 0;  // One past the last byte, and never past the file's end.
};

}  // namespace orrery::server::http
