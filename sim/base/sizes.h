// Numbers of bytes, as people write them.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace orrery {

// Such as "900 B", "1.5 KiB" or "64 MiB".
std::string SizeText(uint64_t bytes);

// A number with no unit, a binary one (64MiB, 64Mi) or a decimal one (1.5GB, 1.5G), in any letter
// case. A fraction of a byte is rounded away.
std::optional<uint64_t> ParseSize(std::string_view text);

}  // namespace orrery
