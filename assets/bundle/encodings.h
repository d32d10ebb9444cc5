// Undoes a model file's text encoding or compression, so that a parser can read it.

#pragma once

#include <absl/status/statusor.h>

#include <cstring>
#include <string>
#include <string_view>

namespace orrery::assets {

// A text file however an editor saved it (with a byte-order mark, in UTF-16 or Latin-1, with CR or
// CRLF), as UTF-8 with LF.
std::string PlainText(std::string_view bytes);

// A compressed DirectX file as the text or binary one inside it. Any other comes back as it is.
absl::StatusOr<std::string> UncompressedDirectX(std::string_view bytes);

// The little-endian number at `offset`, which the caller has checked.
template <typename Number>
Number NumberAt(std::string_view bytes, size_t offset) {
  Number number;
  std::memcpy(&number, bytes.data() + offset, sizeof number);
  return number;
}

}  // namespace orrery::assets
