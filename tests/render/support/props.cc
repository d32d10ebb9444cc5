#include "tests/render/support/props.h"

#include <cstdlib>
#include <iostream>
#include <numbers>

#include "sim/base/check.h"
#include "sim/model/compile/compile.h"

namespace orrery::render {

Primitive Square() {
  return {.positions = {{-1, -1, 0}, {1, -1, 0}, {1, 1, 0}, {-1, 1, 0}},
          .normals = std::vector(4, glm::vec3(0, 0, 1)),
          .uvs = {{{{0, 1}, {1, 1}, {1, 0}, {0, 0}}, {}}},
          .indices = {0, 1, 2, 0, 2, 3}};
}

Primitive Ball(int rings) {
  const uint32_t row = 2 * rings + 1;
  const float step = std::numbers::pi_v<float> / rings;
  Primitive ball;
  for (int ring = 0; ring <= rings; ++ring) {
    const float radius = ring == rings ? 0 : std::sin(ring * step);
    for (uint32_t i = 0; i < row; ++i) {
      const float angle = (i % (row - 1)) * step;
      const uint32_t here = ball.positions.size();
      ball.positions.emplace_back(radius * std::sin(angle) + 0.0F, std::cos(ring * step),
                                  radius * std::cos(angle) + 0.0F);
      if (ring == rings || i == row - 1) continue;
      ball.indices.insert(ball.indices.end(),
                          {here, here + row, here + row + 1, here, here + row + 1, here + 1});
    }
  }
  ball.normals = ball.positions;
  return ball;
}

Asset AssetOf(Primitive primitive, Material material) {
  primitive.material = 0;
  return {.nodes = {{.name = "root", .mesh = 0}},
          .meshes = {{.primitives = {std::move(primitive)}}},
          .materials = {std::move(material)}};
}

Image ImageOf(int width, std::initializer_list<glm::u8vec4> pixels) {
  Image image{.width = width, .height = static_cast<int>(pixels.size()) / width};
  for (const glm::u8vec4& pixel : pixels) {
    image.rgba.insert(image.rgba.end(), {pixel.r, pixel.g, pixel.b, pixel.a});
  }
  return image;
}

std::shared_ptr<const Model> Compiled(Asset asset) {
  auto model = CompileModel(std::move(asset));
  if (!model.ok()) std::cerr << model.status() << "\n";
  ORRERY_CHECK(model.ok());
  return *std::move(model);
}

DrawList FrontView() {
  DrawList list{.width = 64, .height = 64, .camera = Camera::LookingAt({0, 0, 10}, {0, 0, 0})};
  list.camera.projection = Projection::kOrthographic;
  list.camera.height = 4;
  list.environment = Environment::ThreePointLighting(list.camera);
  list.quality.shadows = Shadows::kNone;
  return list;
}

glm::ivec4 PixelAt(const Frame& frame, int x, int y) {
  const uint8_t* pixel = &frame.rgba.at((y * frame.width + x) * 4);
  return {pixel[0], pixel[1], pixel[2], pixel[3]};
}

double MeanDifference(const Frame& a, const Frame& b) {
  ORRERY_CHECK(!a.rgba.empty() && a.rgba.size() == b.rgba.size());
  double sum = 0;
  for (size_t i = 0; i < a.rgba.size(); ++i) sum += std::abs(a.rgba[i] - b.rgba[i]);
  return sum / a.rgba.size();
}

}  // namespace orrery::render
