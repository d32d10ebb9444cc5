#pragma once

#include <absl/status/statusor.h>

#include <string_view>

#include "sim/model/material.h"

namespace orrery::server {

// The widest texture that every OpenGL 4.3 device takes.
inline constexpr int kMaxImageSide = 16384;

// Decodes PNG, JPEG, WebP, BMP, TGA, GIF, PSD or PNM, told apart by content. A PNG or JPEG is also
// kept in Image::file. The error is worded to follow the image's name in a warning.
absl::StatusOr<Image> DecodeImage(std::string_view bytes);

}  // namespace orrery::server
