#include "server/demo/mesh_builder.h"

#include <algorithm>
#include <utility>

#include "sim/math/color.h"

namespace orrery::server {
namespace {

// Bands that meet at more than about 55 degrees keep a sharp edge.
constexpr float kCreaseCosine = 0.57F;

glm::vec4 LinearOf(Rgb color) {
  const auto channel = [&](int shift) { return static_cast<float>((color >> shift) & 0xff) / 255; };
  return Color{channel(16), channel(8), channel(0)}.Linear();
}

// `angle` runs from +Z towards +X.
glm::vec3 PointOn(const Ring& ring, float angle) {
  return {ring.radius * std::sin(angle), ring.y,
          ring.z + ring.radius * ring.depth * std::cos(angle)};
}

glm::vec3 BandNormal(std::span<const Ring> rings, size_t band, float angle) {
  const glm::vec3 around(std::cos(angle), 0, -rings[band].depth * std::sin(angle));
  const glm::vec3 along = PointOn(rings[band + 1], angle) - PointOn(rings[band], angle);
  return glm::normalize(glm::cross(around, along));
}

bool IsSmoothAt(std::span<const Ring> rings, size_t index) {
  return index > 0 && index + 1 < rings.size() &&
         glm::dot(BandNormal(rings, index - 1, kPi / 2), BandNormal(rings, index, kPi / 2)) >
             kCreaseCosine;
}

}  // namespace

void MeshBuilder::Loft(const std::vector<Ring>& rings, int sides) {
  uint32_t upper = 0;
  for (size_t band = 0; band + 1 < rings.size(); ++band) {
    const bool continues = IsSmoothAt(rings, band) && rings[band - 1].color == rings[band].color;
    const uint32_t lower = continues ? upper : AddRing(rings, band, band, sides);
    upper = AddRing(rings, band + 1, band, sides);
    for (int side = 0; side < sides; ++side) {
      const int next = (side + 1) % sides;
      if (rings[band].radius > 0) AddTriangle(lower + side, lower + next, upper + next);
      if (rings[band + 1].radius > 0) AddTriangle(lower + side, upper + next, upper + side);
    }
  }
}

// Adds the vertices of ring `index` as an edge of `band`, and returns the first.
uint32_t MeshBuilder::AddRing(std::span<const Ring> rings, size_t index, size_t band, int sides) {
  const uint32_t first = primitive_.positions.size();
  const bool smooth = IsSmoothAt(rings, index);
  for (int side = 0; side < sides; ++side) {
    // Half a step round, so that a flat side faces +Z.
    const float angle = 2 * kPi * (side + 0.5F) / sides;
    glm::vec3 normal = smooth
                           ? BandNormal(rings, index - 1, angle) + BandNormal(rings, index, angle)
                           : BandNormal(rings, band, angle);
    const bool round_pole = rings[index].radius == 0 && std::abs(normal.y) > 0.8F;
    if (round_pole) normal = {0, normal.y, 0};
    AddVertex(PointOn(rings[index], angle), glm::normalize(normal), rings[band].color,
              rings[index].binding);
  }
  return first;
}

void MeshBuilder::Ball(const glm::vec3& center, const glm::vec3& radii, Rgb color, int sides,
                       Binding binding) {
  const int bands = (sides + 1) / 2;
  std::vector<Ring> rings;
  for (int i = 0; i <= bands; ++i) {
    const float angle = kPi * i / bands;
    rings.push_back({.y = -radii.y * std::cos(angle),
                     .radius = i < bands ? radii.x * std::sin(angle) : 0,
                     .color = color,
                     .depth = radii.z / radii.x,
                     .binding = binding});
  }
  const NodeTransform outer = std::exchange(transform_, transform_ * NodeTransform{center});
  Loft(rings, sides);
  transform_ = outer;
}

void MeshBuilder::Block(const glm::vec3& center, const glm::vec3& size, Rgb color) {
  const glm::mat3 half({size.x / 2, 0, 0}, {0, size.y / 2, 0}, {0, 0, size.z / 2});
  for (int axis = 0; axis < 3; ++axis) {
    for (const float sign : {-1.0F, 1.0F}) {
      const glm::vec3 middle = center + half[axis] * sign;
      const glm::vec3 u = half[(axis + 1) % 3] * sign;
      const glm::vec3 v = half[(axis + 2) % 3];
      Face({middle - u - v, middle + u - v, middle + u + v, middle - u + v}, color);
    }
  }
}

void MeshBuilder::Face(const std::vector<glm::vec3>& corners, Rgb color) {
  const glm::vec3 normal =
      glm::normalize(glm::cross(corners[1] - corners[0], corners[2] - corners[0]));
  const uint32_t first = primitive_.positions.size();
  for (const glm::vec3& corner : corners) {
    const uint32_t index = AddVertex(corner, normal, color);
    if (index >= first + 2) AddTriangle(first, index - 1, index);
  }
}

void MeshBuilder::Roughen(float distance) {
  // A function of the position alone, so vertices that coincide move together.
  const glm::mat3 frequencies({17.1F, 31.7F, 11.3F}, {23.9F, 13.7F, 29.3F}, {37.3F, 19.1F, 41.9F});
  for (glm::vec3& position : primitive_.positions) {
    position += distance * glm::sin(frequencies * position);
  }
}

void MeshBuilder::AddTriangle(uint32_t a, uint32_t b, uint32_t c) {
  std::vector<uint32_t>& indices =
      primitive_.levels.empty() ? primitive_.indices : primitive_.levels.back().indices;
  indices.insert(indices.end(), {a, b, c});
}

uint32_t MeshBuilder::AddVertex(const glm::vec3& position, const glm::vec3& normal, Rgb color,
                                const Binding& binding) {
  primitive_.positions.push_back(transform_.Apply(position));
  primitive_.normals.push_back(transform_.rotation * normal);
  primitive_.colors.push_back(LinearOf(color));
  primitive_.joints.push_back(binding.joint);
  primitive_.joints.push_back(binding.other);
  primitive_.weights.push_back(1 - binding.share_of_other);
  primitive_.weights.push_back(binding.share_of_other);
  return primitive_.positions.size() - 1;
}

Asset MeshBuilder::Finish(const std::string& name, float roughness) && {
  if (std::ranges::max(primitive_.joints) > 0) {
    primitive_.influences = 2;
  } else {
    primitive_.joints.clear();
    primitive_.weights.clear();
  }
  primitive_.material = 0;
  Asset asset;
  asset.nodes.push_back({.name = name, .mesh = 0});
  asset.materials.push_back({.name = name, .roughness = roughness});
  asset.meshes.push_back({.name = name});
  asset.meshes[0].primitives.push_back(std::move(primitive_));
  return asset;
}

}  // namespace orrery::server
