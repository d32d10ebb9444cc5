// The Range header of HTTP requests. A range that can be served must lie within the file.

#include "server/http/byte_range.h"

#include "tests/fuzz/fuzz.h"

namespace orrery {

void Fuzz(std::string_view input) {
  for (const uint64_t file_bytes : {0, 1, 1000}) {
    const auto range = server::http::ByteRange::Parse(input, file_bytes);
    ORRERY_CHECK(!range || range->end <= file_bytes);
  }
}

}  // namespace orrery
