#include "assets/png/png.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "render/encode/encode.h"
#include "sim/base/error.h"

namespace orrery::render {
namespace {

constexpr uint32_t kLargestInRgb = 0xffffff;

absl::StatusOr<std::string> WritePng(const Frame& frame, std::span<const uint8_t> rgba) {
  return assets::EncodePng(frame.width, frame.height, rgba);
}

template <typename Pixel, typename ToNumber>
std::vector<uint8_t> NumbersAsRgba(const std::vector<Pixel>& pixels, ToNumber to_number) {
  std::vector<uint8_t> rgba(pixels.size() * 4);
  for (size_t i = 0; i < pixels.size(); ++i) {
    const uint32_t number = to_number(pixels[i]);
    rgba[4 * i] = number >> 16;
    rgba[4 * i + 1] = number >> 8;
    rgba[4 * i + 2] = number;
    rgba[4 * i + 3] = number != 0 ? 255 : 0;
  }
  return rgba;
}

uint32_t Millimetres(float metres) {
  if (metres <= 0) return 0;
  return static_cast<uint32_t>(std::clamp<double>(std::round(metres * 1000.0), 1, kLargestInRgb));
}

std::vector<uint8_t> NormalsAsRgba(const std::vector<float>& normals) {
  std::vector<uint8_t> rgba(normals.size() / 3 * 4);
  for (size_t i = 0; i < normals.size() / 3; ++i) {
    const float* const normal = &normals[3 * i];
    if (normal[0] == 0 && normal[1] == 0 && normal[2] == 0) continue;
    for (int axis = 0; axis < 3; ++axis) {
      rgba[4 * i + axis] = static_cast<uint8_t>(normal[axis] * 127.5F + 128);
    }
    rgba[4 * i + 3] = 255;
  }
  return rgba;
}

}  // namespace

absl::StatusOr<std::string> EncodePng(const Frame& frame) {
  if (!frame.depth.empty()) return WritePng(frame, NumbersAsRgba(frame.depth, Millimetres));
  if (!frame.normals.empty()) return WritePng(frame, NormalsAsRgba(frame.normals));
  if (frame.ids.empty()) return WritePng(frame, frame.rgba);

  if (const uint64_t id = std::ranges::max(frame.ids); id > kLargestInRgb) {
    return FailedPrecondition("ID_TOO_LARGE",
                              "format: the id %d does not fit the 24 bits of a PNG; use NPY", id);
  }
  return WritePng(frame,
                  NumbersAsRgba(frame.ids, [](uint64_t id) { return static_cast<uint32_t>(id); }));
}

}  // namespace orrery::render
