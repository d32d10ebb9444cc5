#include "sim/world/morton_order.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace orrery {
namespace {

constexpr int kMaxMortonBits = 7;  // Of each coordinate.

// Puts two zeros between each two of the low 10 bits.
uint32_t SpreadBits(uint32_t bits) {
  bits = (bits | bits << 16) & 0x030000FF;
  bits = (bits | bits << 8) & 0x0300F00F;
  bits = (bits | bits << 4) & 0x030C30C3;
  return (bits | bits << 2) & 0x09249249;
}

}  // namespace

// A counting sort, on a grid that has about as many cells as there are spheres.
std::vector<uint32_t> MortonOrder(std::span<const Sphere> spheres) {
  if (spheres.empty()) return {};
  Box box;
  for (const Sphere& sphere : spheres) box.Include(sphere.center);
  const int bits =
      std::min(static_cast<int>(std::bit_width(spheres.size()) + 1) / 3, kMaxMortonBits);
  const double cells = 1 << bits;
  const double scale = cells / MaxComponent(box.max - box.min);
  const auto code_of = [&](const Sphere& sphere) {
    uint32_t code = 0;
    for (int axis = 0; axis < 3; ++axis) {
      // It is not a number if the box is a point, or is infinite.
      const double cell = (sphere.center[axis] - box.min[axis]) * scale;
      if (cell > 0) code |= SpreadBits(static_cast<uint32_t>(std::min(cell, cells - 1))) << axis;
    }
    return code;
  };

  std::vector<uint32_t> starts(size_t{1} << 3 * bits);
  for (const Sphere& sphere : spheres) ++starts[code_of(sphere)];
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), uint32_t{0});
  std::vector<uint32_t> order(spheres.size());
  for (uint32_t i = 0; i < spheres.size(); ++i) order[starts[code_of(spheres[i])]++] = i;
  return order;
}

}  // namespace orrery
