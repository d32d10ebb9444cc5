// The light from all round, blurred beforehand for each roughness.

#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "render/panorama/radiance_file.h"
#include "sim/math/vectors.h"

namespace orrery::render {

// An atlas of square tiles, one for each level. Level N is what a surface of roughness N / 6
// reflects, and the last is also what a matte surface receives. A tile is an octahedral map with
// +Y in its middle. Its outermost texels lie on the fold, so filtering shows no seam.
// shaders/panorama.glsl has the same layout.
struct Panorama {
  static constexpr int kLevels = 7;
  static constexpr int kWidth = 640;
  static constexpr int kHeight = 512;

  struct Tile {
    glm::ivec2 corner;
    int side;
  };

  static Tile TileOf(int level);

  // The nearest texel. `direction` is a unit vector.
  glm::vec3 Towards(const glm::vec3& direction, int level) const;

  std::string_view bytes() const {
    return {reinterpret_cast<const char*>(texels.data()), texels.size() * sizeof(uint32_t)};
  }

  std::string hash;              // Its maker sets it, so that equal hashes mean equal texels.
  std::vector<uint32_t> texels;  // As GL_RGB9_E5.
};

// `radiance` gives the light from a unit direction. It is asked `samples` times `samples` times for
// each texel of level 0.
Panorama Prefilter(absl::FunctionRef<glm::vec3(const glm::vec3&)> radiance, int samples);
Panorama Prefilter(const SphereImage& image);

}  // namespace orrery::render
