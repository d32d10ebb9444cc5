#pragma once

#include <absl/status/status.h>

#include <string_view>

namespace orrery {

// Worlds and models have names that stand in a URL or a file name as they are. `field` is what
// the error calls the name.
absl::Status CheckUrlSafeName(std::string_view field, std::string_view name);

}  // namespace orrery
