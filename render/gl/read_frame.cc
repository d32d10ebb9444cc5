#include "render/gl/read_frame.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "render/gl/blocks.h"
#include "render/gl/object.h"

namespace orrery::render {
namespace {

std::vector<uint8_t> FilledWith(const glm::vec4& color, size_t pixels) {
  std::vector<uint8_t> rgba(pixels * 4);
  if (color.a == 0) return rgba;
  const glm::u8vec4 pixel(color * 255.0F + 0.5F);
  for (size_t i = 0; i < pixels; ++i) std::memcpy(&rgba[i * 4], &pixel, 4);
  return rgba;
}

// Samples and layers are averaged with their colour multiplied by their alpha. Left so, an edge
// would have a dark fringe.
void StraightenAlpha(const Rectangle& covered, int width, std::vector<uint8_t>& rgba) {
  for (int y = covered.y; y < covered.y + covered.height; ++y) {
    uint8_t* pixel = &rgba[(static_cast<size_t>(y) * width + covered.x) * 4];
    for (int x = 0; x < covered.width; ++x, pixel += 4) {
      const unsigned alpha = pixel[3];
      if (alpha == 0 || alpha == 255) continue;
      for (int i = 0; i < 3; ++i) pixel[i] = std::min(255U, (pixel[i] * 255 + alpha / 2) / alpha);
    }
  }
}

// Each has ten bits for each axis, under two of alpha.
std::vector<float> UnpackedNormals(const std::vector<uint32_t>& packed) {
  std::vector<float> normals(3 * packed.size());
  for (size_t i = 0; i < packed.size(); ++i) {
    const uint32_t bits = packed[i];
    if (bits >> 30 == 0) continue;
    const glm::vec3 normal =
        glm::normalize(glm::vec3(bits & 1023, bits >> 10 & 1023, bits >> 20 & 1023) - 511.5F);
    std::copy_n(&normal.x, 3, &normals[3 * i]);
  }
  return normals;
}

// Every kind of pixel takes four bytes.
void ReadPixels(std::span<const Rectangle> covered, int width, GLenum layout, GLenum type,
                void* picture) {
  glPixelStorei(GL_PACK_ROW_LENGTH, width);
  for (const Rectangle& each : covered) {
    if (each.width == 0 || each.height == 0) continue;
    const size_t first = static_cast<size_t>(each.y) * width + each.x;
    glReadPixels(each.x, each.y, each.width, each.height, layout, type,
                 static_cast<uint8_t*>(picture) + first * 4);
  }
}

}  // namespace

Frame ReadFrame(const DrawList& list, std::span<const Rectangle> covered) {
  glFlush();  // The device works while the frame's memory is made ready.
  Frame frame{.width = list.width, .height = list.height};
  const size_t pixels = static_cast<size_t>(frame.width) * frame.height;
  switch (list.output) {
    case Output::kColor:
      frame.rgba = FilledWith(ClearColorOf(list.environment), pixels);
      ReadPixels(covered, list.width, GL_RGBA, GL_UNSIGNED_BYTE, frame.rgba.data());
      if (list.environment.background == Background::kTransparent) {
        for (const Rectangle& each : covered) StraightenAlpha(each, frame.width, frame.rgba);
      }
      break;
    case Output::kDepth:
      frame.depth.resize(pixels);
      ReadPixels(covered, list.width, GL_RED, GL_FLOAT, frame.depth.data());
      break;
    case Output::kNormals: {
      std::vector<uint32_t> packed(pixels);
      ReadPixels(covered, list.width, GL_RGBA, GL_UNSIGNED_INT_2_10_10_10_REV, packed.data());
      frame.normals = UnpackedNormals(packed);
      break;
    }
    case Output::kIds: {
      std::vector<uint32_t> numbers(pixels);
      ReadPixels(covered, list.width, GL_RED_INTEGER, GL_INT, numbers.data());
      frame.ids.resize(pixels);
      std::ranges::transform(numbers, frame.ids.begin(), [&](uint32_t number) {
        return number - 1 < list.instances.size() ? list.instances[number - 1].id : 0;
      });
    }
  }
  return frame;
}

}  // namespace orrery::render
