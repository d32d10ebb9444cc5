#pragma once

#include <cstdint>
#include <numbers>
#include <span>
#include <string>
#include <vector>

#include "sim/model/compile/asset.h"

namespace orrery::server {

inline constexpr float kPi = std::numbers::pi_v<float>;

// An sRGB colour, written 0xRRGGBB.
using Rgb = uint32_t;

// The joints that move a vertex.
struct Binding {
  int joint = 0;
  int other = 0;
  float share_of_other = 0;
};

// A level cross-section of a lofted shape: an ellipse around (0, y, z).
struct Ring {
  float y = 0;
  float radius = 0;  // Along x. Zero closes the shape.
  Rgb color = 0;     // Of the band from this ring to the next.
  float depth = 1;   // The radius along z, as a share of that along x.
  float z = 0;
  Binding binding;
};

// Builds a mesh out of lofts, blocks and faces. It has one material and a colour for each vertex,
// so a whole model is one draw.
class MeshBuilder {
 public:
  // Where the shapes that follow are put. Its scale is 1.
  void SetTransform(const NodeTransform& transform) { transform_ = transform; }

  // Skins `rings`, which run from bottom to top on the outside. Gentle bends are shaded smooth.
  void Loft(const std::vector<Ring>& rings, int sides);
  void Ball(const glm::vec3& center, const glm::vec3& radii, Rgb color, int sides,
            Binding binding = {});
  void Block(const glm::vec3& center, const glm::vec3& size, Rgb color);
  // A convex polygon, counter-clockwise as seen from its front.
  void Face(const std::vector<glm::vec3>& corners, Rgb color);

  // The shapes that follow are the model's next level of detail, which strays by `error`.
  void BeginLevel(float error) { primitive_.levels.push_back({.error = error}); }

  // Moves every vertex so far by up to `distance` an axis, without opening seams.
  void Roughen(float distance);
  // Shades each triangle flat.
  void Facet() { primitive_.normals.clear(); }

  // An asset whose one node, `name`, holds the mesh.
  Asset Finish(const std::string& name, float roughness = 0.9F) &&;

 private:
  void AddTriangle(uint32_t a, uint32_t b, uint32_t c);
  uint32_t AddVertex(const glm::vec3& position, const glm::vec3& normal, Rgb color,
                     const Binding& binding = {});
  uint32_t AddRing(std::span<const Ring> rings, size_t index, size_t band, int sides);

  NodeTransform transform_;
  Primitive primitive_;
};

// A right-handed turn about one axis.
inline glm::quat AboutX(float degrees) {
  return glm::angleAxis(glm::radians(degrees), glm::vec3(1, 0, 0));
}
inline glm::quat AboutY(float degrees) {
  return glm::angleAxis(glm::radians(degrees), glm::vec3(0, 1, 0));
}
inline glm::quat AboutZ(float degrees) {
  return glm::angleAxis(glm::radians(degrees), glm::vec3(0, 0, 1));
}

}  // namespace orrery::server
