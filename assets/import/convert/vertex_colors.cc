#include "assets/import/convert/vertex_colors.h"

#include <algorithm>

#include "sim/math/color.h"

namespace orrery::assets {

void LinearizeVertexColors(Asset& asset) {
  const auto is_in_bytes = [](const Primitive& primitive) {
    return std::ranges::any_of(primitive.colors,
                               [](const glm::vec3& color) { return MaxComponent(color) > 2; });
  };
  const bool bytes = std::ranges::any_of(asset.meshes, [&](const Mesh& mesh) {
    return std::ranges::any_of(mesh.primitives, is_in_bytes);
  });
  for (Mesh& mesh : asset.meshes) {
    for (Primitive& primitive : mesh.primitives) {
      for (glm::vec4& color : primitive.colors) {
        const glm::vec3 shown = glm::vec3(color) / (bytes ? 255.0F : 1.0F);
        color = IsFinite(shown) ? Color{shown.r, shown.g, shown.b}.Linear() : glm::vec4(1);
      }
    }
  }
}

void DropVertexColorsUnderTextures(Asset& asset) {
  for (Mesh& mesh : asset.meshes) {
    for (Primitive& primitive : mesh.primitives) {
      if (primitive.material != kNone && !primitive.uvs[0].empty() &&
          asset.materials[primitive.material].base_color_texture.image != kNone) {
        primitive.colors.clear();
      }
    }
  }
}

}  // namespace orrery::assets
