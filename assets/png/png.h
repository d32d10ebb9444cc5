#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <span>
#include <string>

namespace orrery::assets {

// `rgba` has four bytes a pixel, top row first. Equal pixels give equal bytes, and any number of
// threads may call it at once.
absl::StatusOr<std::string> EncodePng(int width, int height, std::span<const uint8_t> rgba);

}  // namespace orrery::assets
