#pragma once

#include <limits>

namespace orrery {

// The time of what will not happen.
inline constexpr double kNever = std::numeric_limits<double>::infinity();

}  // namespace orrery
