#include "server/demo/primitives.h"

#include <utility>

#include "server/demo/mesh_builder.h"

namespace orrery::server {
namespace {

constexpr Rgb kChalk = 0xe6e6e6;
constexpr float kRoughness = 0.6F;
constexpr int kSides = 32;

// Adds part of a circle around (`radius`, `y`) to an outline. At -90 degrees it is lowest.
void AddArc(std::vector<Ring>& outline, float radius, float y, float size, int from_degrees,
            int to_degrees) {
  for (int degrees = from_degrees; degrees <= to_degrees; degrees += 15) {
    const float angle = glm::radians(static_cast<float>(degrees));
    const float outward = std::abs(degrees) == 90 ? 0 : std::cos(angle);
    outline.push_back({y + size * std::sin(angle), radius + size * outward, kChalk});
  }
}

Asset Turned(const std::string& name, const std::vector<Ring>& outline) {
  MeshBuilder shape;
  shape.Loft(outline, kSides);
  return std::move(shape).Finish(name, kRoughness);
}

}  // namespace

Asset MakeBox() {
  MeshBuilder box;
  box.Block({0, 0, 0}, {1, 1, 1}, kChalk);
  return std::move(box).Finish("box", kRoughness);
}

Asset MakePlane() {
  MeshBuilder plane;
  plane.Face({{-0.5, 0, -0.5}, {-0.5, 0, 0.5}, {0.5, 0, 0.5}, {0.5, 0, -0.5}}, kChalk);
  Asset asset = std::move(plane).Finish("plane");
  asset.materials[0].double_sided = true;
  return asset;
}

Asset MakeSphere() {
  MeshBuilder sphere;
  sphere.Ball({0, 0, 0}, glm::vec3(0.5), kChalk, kSides);
  return std::move(sphere).Finish("sphere", kRoughness);
}

Asset MakeCylinder() {
  return Turned("cylinder",
                {{-0.5, 0, kChalk}, {-0.5, 0.5, kChalk}, {0.5, 0.5, kChalk}, {0.5, 0, kChalk}});
}

Asset MakeCone() {
  // The rings near the tip keep its shading round.
  return Turned("cone", {{-0.5, 0, kChalk},
                         {-0.5, 0.5, kChalk},
                         {0.1, 0.2, kChalk},
                         {0.4, 0.05, kChalk},
                         {0.5, 0, kChalk}});
}

Asset MakeCapsule() {
  std::vector<Ring> outline;
  AddArc(outline, 0, -0.5, 0.5, -90, 0);
  AddArc(outline, 0, 0.5, 0.5, 0, 90);
  return Turned("capsule", outline);
}

Asset MakeTorus() {
  std::vector<Ring> outline;
  AddArc(outline, 0.375, 0, 0.125, -180, 180);
  return Turned("torus", outline);
}

}  // namespace orrery::server
