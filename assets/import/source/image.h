#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <string_view>

#include "assets/import/source/bundle.h"
#include "sim/model/material.h"

namespace orrery::assets {

// The widest texture that every OpenGL 4.3 device takes.
inline constexpr int kMaxImageSide = 16384;

// Decodes PNG, JPEG, WebP, BMP, TGA, GIF, PSD or PNM, told apart by content. A PNG or JPEG is also
// kept in Image::file. The error is worded to follow the image's name in a warning.
absl::StatusOr<Image> DecodeImage(std::string_view bytes);

// Decodes the textures of one model within the limits. A few kilobytes can decode to a gigabyte, so
// each is measured by its header first.
class TextureDecoder {
 public:
  explicit TextureDecoder(const BundleLimits& limits) : limits_(limits) {}

  // As DecodeImage. `label` is what a refusal calls it.
  absl::StatusOr<Image> Decode(std::string_view label, std::string_view bytes);

  // An unreadable texture is only left out, but one that is over a limit fails the import.
  const absl::Status& refusal() const { return refusal_; }

 private:
  absl::Status Admit(std::string_view label, const Image& header);

  BundleLimits limits_;
  uint64_t decoded_bytes_ = 0;
  absl::Status refusal_;
};

}  // namespace orrery::assets
