#include "render/panorama/studio.h"

#include <array>

namespace orrery::render {
namespace {

// An upright rectangle of light that faces the middle of the room from a distance of 1.
class SoftBox {
 public:
  SoftBox(const glm::vec3& towards, const glm::vec2& half_size, float radiance)
      : axis_(glm::normalize(towards)),
        across_(glm::normalize(glm::cross({0, 1, 0}, axis_))),
        up_(glm::cross(axis_, across_)),
        half_size_(half_size),
        radiance_(radiance) {}

  float RadianceFrom(const glm::vec3& direction) const {
    const float depth = glm::dot(direction, axis_);
    if (depth < 0.5F) return 0;
    const glm::vec2 place(glm::dot(direction, across_), glm::dot(direction, up_));
    const glm::vec2 outside = glm::smoothstep(0.8F, 1.0F, glm::abs(place) / (half_size_ * depth));
    return radiance_ * (1 - outside.x) * (1 - outside.y);
  }

 private:
  glm::vec3 axis_;
  glm::vec3 across_;
  glm::vec3 up_;
  glm::vec2 half_size_;
  float radiance_;
};

glm::vec3 StudioRadiance(const glm::vec3& direction) {
  static const std::array kSoftBoxes = {
      SoftBox({-0.55F, 0.55F, 0.63F}, {0.36F, 0.3F}, 3.4F),  // The key light.
      SoftBox({0.85F, 0.15F, 0.5F}, {0.16F, 0.5F}, 2.4F),    // The fill light.
      SoftBox({0.1F, 1.0F, -0.35F}, {0.5F, 0.22F}, 2.0F),    // Overhead.
      SoftBox({-0.9F, 0.12F, -0.45F}, {0.1F, 0.5F}, 2.2F),   // A rim light.
  };
  // A dark horizon gives a mirror its contrast. A dark back wall outlines a white model, whose
  // edges reflect it.
  const float wall = glm::mix(0.12F, 0.42F, glm::smoothstep(0.0F, 0.55F, direction.y));
  const float floor = glm::mix(0.55F, 0.26F, glm::smoothstep(0.1F, 0.9F, -direction.y));
  float radiance = glm::mix(wall, floor, glm::smoothstep(0.0F, 0.12F, -direction.y));
  radiance *= 1 + 0.25F * direction.z;
  for (const SoftBox& box : kSoftBoxes) radiance += box.RadianceFrom(direction);
  return glm::vec3(radiance);
}

}  // namespace

std::shared_ptr<const Panorama> StudioPanorama() {
  // It is never destroyed, because a render thread may outlast main.
  static const auto* const kStudio = [] {
    const auto studio = std::make_shared<Panorama>(Prefilter(StudioRadiance, 1));
    studio->hash = kStudioName;
    return new std::shared_ptr<const Panorama>(studio);
  }();
  return *kStudio;
}

SphereImage StudioImage() {
  SphereImage image{.size = {512, 256}};
  for (int row = 0; row < image.size.y; ++row) {
    for (int column = 0; column < image.size.x; ++column) {
      image.pixels.push_back(StudioRadiance(image.DirectionAt(column, row)));
    }
  }
  return image;
}

}  // namespace orrery::render
