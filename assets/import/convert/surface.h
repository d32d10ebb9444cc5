// Materials as the formats before glTF describe them, and their conversion to ours.

#pragma once

#include <optional>
#include <span>
#include <string>

#include "assets/import/source/bundle.h"
#include "sim/model/compile/asset.h"

namespace orrery::assets {

struct Surface {
  struct Map {
    std::string name;      // As the model states it. Empty: there is no such map.
    std::string embedded;  // The image file, if the model holds it.
    Texture sampling;      // Its `image` is unused.
  };

  std::string name;
  glm::vec3 color{0.8F};
  Map color_map;  // Takes the place of `color`.
  float opacity = 1;
  Map opacity_map;  // Its alpha if it has any, or else its brightness.
  glm::vec3 emissive{0};
  Map emissive_map;
  Map normal_map;
  Map occlusion_map;

  float shininess = 0;             // Phong's exponent.
  std::optional<float> roughness;  // Takes the place of `shininess`.
  Map roughness_map;
  float metallic = 0;
  Map metallic_map;

  bool double_sided = false;
};

// For geometry that has no material. It is seen from both sides, since such files are often scans
// or are carelessly wound.
inline Surface PlainSurface(bool under_vertex_colors) {
  return {.name = "default",
          .color = under_vertex_colors ? glm::vec3(1) : Surface().color,
          .double_sided = true};
}

// Appends a material for each surface, with the images that they use. One that is missing or
// unreadable is a warning.
absl::Status AddMaterials(std::span<const Surface> surfaces, const Bundle& bundle, Asset& asset);

// Converts a texture transform for coordinates that run up an image to ours, which run down.
void FlipVertically(Texture& sampling);

}  // namespace orrery::assets
