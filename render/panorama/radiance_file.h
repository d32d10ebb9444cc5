// Radiance's .hdr files, as equirectangular panoramas.

#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <string_view>
#include <vector>

#include "sim/math/vectors.h"

namespace orrery::render {

// The most pixels along either side of a file.
inline constexpr int kMaxRadianceSide = 16384;
// A larger file is averaged down to this as it is read, which is all that a Panorama resolves.
inline constexpr glm::ivec2 kMaxSphereImageSize(1024, 512);

// Linear light from every direction. The top row is +Y. The middle column is +X, and +Z is three
// quarters of the way across.
struct SphereImage {
  // Interpolated. `direction` is a unit vector.
  glm::vec3 Towards(const glm::vec3& direction) const;
  glm::vec3 DirectionAt(int column, int row) const;

  glm::ivec2 size{0};
  std::vector<glm::vec3> pixels;  // Top row first.
};

// Takes any bytes, and holds only one of the file's rows at a time.
absl::StatusOr<SphereImage> DecodeRadiance(std::string_view bytes);

// Uncompressed. What was decoded without averaging comes back exactly.
std::string EncodeRadiance(const SphereImage& image);

}  // namespace orrery::render
