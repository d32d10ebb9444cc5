#pragma once

#include <bit>
#include <string>
#include <string_view>

namespace orrery {

// UTF-16 without its byte-order mark, as UTF-8. A surrogate that lacks its partner becomes U+FFFD,
// and an odd byte at the end is dropped.
std::string Utf16ToUtf8(std::string_view bytes, std::endian order);

}  // namespace orrery
