// A level is the sum of the light from all directions, weighted by the GGX lobe. The sum walks a
// quadtree over the sphere, and takes a whole cell at once where the lobe hardly changes across it.
// Unlike random sampling, that leaves no speckles round a small, bright sun.

#include "render/panorama/panorama.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace orrery::render {
namespace {

constexpr int kDeepest = 7;  // The quadtree's leaves are 128 to a side.
// A cell is split if it is wider than this share of its distance from the lobe's middle, or of the
// lobe's width.
constexpr float kWidestCell = 0.4F;
constexpr float kBrightestTexel = 65000;  // Of GL_RGB9_E5.

// The point of the octahedron at a place in its map, from -1 to 1.
glm::vec3 Unfolded(const glm::vec2& place) {
  const float y = 1 - std::abs(place.x) - std::abs(place.y);
  const float fold = std::max(-y, 0.0F);
  return {place.x - std::copysign(fold, place.x), y, place.y - std::copysign(fold, place.y)};
}

glm::vec2 Folded(const glm::vec3& direction) {
  const glm::vec3 point =
      direction / (std::abs(direction.x) + std::abs(direction.y) + std::abs(direction.z));
  const float fold = std::max(-point.y, 0.0F);
  return {point.x + std::copysign(fold, point.x), point.z + std::copysign(fold, point.z)};
}

uint32_t PackTexel(glm::vec3 color) {
  color *= kBrightestTexel / std::max(MaxComponent(color), kBrightestTexel);
  int exponent = 0;
  std::frexp(std::max(MaxComponent(color), 0x1p-16F), &exponent);
  const glm::uvec3 mantissas(glm::min(color * std::ldexp(1.0F, 9 - exponent) + 0.5F, 511.0F));
  return mantissas.r | mantissas.g << 9 | mantissas.b << 18 |
         static_cast<uint32_t>(exponent + 15) << 27;
}

glm::vec3 UnpackTexel(uint32_t texel) {
  return glm::vec3(texel & 511, texel >> 9 & 511, texel >> 18 & 511) *
         std::ldexp(1.0F, static_cast<int>(texel >> 27) - 24);
}

class LightTree {
 public:
  LightTree() {
    for (int depth = 0; depth <= kDeepest; ++depth) cells_[depth].resize(size_t{1} << 2 * depth);
  }

  // `place` is in the octahedral map.
  void Add(const glm::vec2& place, const glm::vec3& direction, const glm::vec3& radiance,
           float solid_angle) {
    constexpr int kSide = 1 << kDeepest;
    const glm::ivec2 leaf = glm::clamp(glm::ivec2((place + 1.0F) * (kSide / 2.0F)), 0, kSide - 1);
    const glm::vec3 light = radiance * solid_angle;
    // A black cell still needs a direction.
    const float weight = light.r + light.g + light.b + 1e-9F * solid_angle;
    cells_[kDeepest][leaf.y * kSide + leaf.x].Add({direction * weight, light, solid_angle});
  }

  // Call it once, after the last Add.
  void Finish() {
    for (int depth = kDeepest; depth >= 0; --depth) {
      const int side = 1 << depth;
      for (int i = 0; i < side * side; ++i) {
        Cell& cell = cells_[depth][i];
        if (depth > 0) cells_[depth - 1][i / side / 2 * (side / 2) + i % side / 2].Add(cell);
        cell.direction = glm::normalize(glm::dvec3(cell.direction) + 1e-30);
      }
    }
  }

  // With the normal, the eye and the reflection all along `direction`.
  glm::vec3 Reflected(const glm::vec3& direction, float roughness) const {
    constexpr int kFirstDepth = 3;
    Lobe lobe{.direction = direction, .alpha_squared = std::pow(roughness, 4.0F)};
    for (int i = 0; i < 1 << 2 * kFirstDepth; ++i) {
      Gather(kFirstDepth, i % (1 << kFirstDepth), i >> kFirstDepth, lobe);
    }
    return lobe.light / lobe.solid_angle;
  }

 private:
  struct Cell {
    void Add(const Cell& other) {
      direction += other.direction;
      light += other.light;
      solid_angle += other.solid_angle;
    }

    glm::vec3 direction{0};  // The mean, weighted by the light.
    glm::vec3 light{0};
    float solid_angle = 0;
  };

  struct Lobe {
    glm::vec3 direction;
    float alpha_squared;
    glm::vec3 light{0};  // These two are weighted sums.
    float solid_angle = 0;
  };

  void Gather(int depth, int x, int y, Lobe& lobe) const {
    const Cell& cell = cells_[depth][(y << depth) + x];
    const float cosine = glm::dot(cell.direction, lobe.direction);
    // GGX's denominator, at the halfway vector. Four times it is about the squared angle from the
    // lobe's middle, plus the lobe's squared width.
    const float spread = (1 + cosine) / 2 * (lobe.alpha_squared - 1) + 1;
    if (depth < kDeepest && cell.solid_angle > kWidestCell * kWidestCell * 4 * spread) {
      for (int i = 0; i < 4; ++i) Gather(depth + 1, 2 * x + i % 2, 2 * y + i / 2, lobe);
    } else if (cosine > 0) {
      const float weight = cosine / (spread * spread);
      lobe.light += cell.light * weight;
      lobe.solid_angle += cell.solid_angle * weight;
    }
  }

  std::array<std::vector<Cell>, kDeepest + 1> cells_;
};

// Sets each texel of a level to `light_at(place, step)`, where `step` is the width of a texel.
template <typename LightAt>
void FillTile(Panorama& panorama, int level, LightAt light_at) {
  const auto [corner, side] = Panorama::TileOf(level);
  const float step = 2.0F / (side - 1);
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      panorama.texels[(corner.y + y) * Panorama::kWidth + corner.x + x] =
          PackTexel(light_at(glm::vec2(x, y) * step - 1.0F, step));
    }
  }
}

}  // namespace

Panorama::Tile Panorama::TileOf(int level) {
  if (level == 0) return {{0, 0}, kHeight};
  const int side = std::max(256 >> level, 32);
  return {{kHeight, 256 - 2 * side + 32 * std::max(level - 3, 0)}, side};
}

glm::vec3 Panorama::Towards(const glm::vec3& direction, int level) const {
  const auto [corner, side] = TileOf(level);
  const glm::ivec2 texel =
      corner + glm::ivec2((Folded(direction) + 1.0F) * ((side - 1) / 2.0F) + 0.5F);
  return UnpackTexel(texels[texel.y * kWidth + texel.x]);
}

Panorama Prefilter(absl::FunctionRef<glm::vec3(const glm::vec3&)> radiance, int samples) {
  Panorama panorama{.texels = std::vector<uint32_t>(Panorama::kWidth * Panorama::kHeight)};
  LightTree tree;
  FillTile(panorama, 0, [&](const glm::vec2& middle, float step) {
    glm::vec3 sum(0);
    for (int i = 0; i < samples * samples; ++i) {
      const glm::vec2 offset =
          (glm::vec2(i % samples, i / samples) + 0.5F) / (1.0F * samples) - 0.5F;
      const glm::vec2 place = glm::clamp(middle + offset * step, -1.0F, 1.0F);
      const glm::vec3 point = Unfolded(place);
      const float nearness = 1 / glm::length(point);
      const glm::vec3 light = radiance(point * nearness);
      const float area = step * step / (samples * samples);
      tree.Add(place, point * nearness, light, area * nearness * nearness * nearness);
      sum += light;
    }
    return sum / (1.0F * samples * samples);
  });
  tree.Finish();
  for (int level = 1; level < Panorama::kLevels; ++level) {
    FillTile(panorama, level, [&](const glm::vec2& place, float /*step*/) {
      return tree.Reflected(glm::normalize(Unfolded(place)), level / (Panorama::kLevels - 1.0F));
    });
  }
  return panorama;
}

Panorama Prefilter(const SphereImage& image) {
  // With fewer samples, a sun of one pixel could fall between them.
  return Prefilter([&](const glm::vec3& direction) { return image.Towards(direction); }, 2);
}

}  // namespace orrery::render
