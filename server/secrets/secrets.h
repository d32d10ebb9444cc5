#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace orrery::server {

// So many bytes that nobody can guess, in hexadecimal.
std::string RandomHex(size_t bytes);

// The SHA-256 of `text`, in hexadecimal.
std::string Fingerprint(std::string_view text);

}  // namespace orrery::server
