#pragma once

namespace orrery {

// It stands for an empty name where one cannot be written, as in a URL. No environment has it.
inline constexpr char kNoEnvironment[] = "none";

}  // namespace orrery
