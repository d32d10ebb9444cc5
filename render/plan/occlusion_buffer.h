#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <vector>

#include "render/plan/float4.h"

namespace orrery::render {

// A grid of depths, coarser than the picture, that tells what is hidden behind the triangles added
// so far. Whatever shows only through a gap between two samples counts as hidden.
//
// A point is x and y in samples, which lie at whole numbers, and then a depth from 0 to kFarthest.
// The functions are defined here because they run for each triangle of a crowd.
class OcclusionBuffer {
 public:
  // It is just nearer than an empty sample, both of whose bytes are 0x7f so that memset can clear.
  static constexpr int16_t kFarthest = 0x7f7f - 2;

  void Clear(int columns, int rows) {
    stride_ = columns + kLanes;
    limits_ = Float4{columns - 1.0F, rows - 1.0F, kFarthest, 0};
    depths_.resize(static_cast<size_t>(stride_) * rows);
    std::memset(depths_.data(), 0x7f, depths_.size() * sizeof(int16_t));
  }

  // Whether all the samples in and just around a box are nearer than it, or it is off the grid.
  bool Hides(Float4 min, Float4 max) const {
    if (max[0] < 0 || max[1] < 0 || min[0] > limits_[0] || min[1] > limits_[1]) return true;
    const Int4 first = Floor(min);
    const Int4 last = Floor(max + 1);
    const auto depth = static_cast<int16_t>(first[2]);
    Short8 open{};
    for (int x = first[0]; x <= last[0]; x += kLanes) {
      Short8 farthest{};
      for (int y = first[1]; y <= last[1]; ++y) {
        const Short8 row = Load(x, y);
        farthest = row > farthest ? row : farthest;
      }
      open |= (farthest >= depth) & (kLaneNumbers <= static_cast<int16_t>(last[0] - x));
    }
    const auto halves = std::bit_cast<Long2>(open);
    return (halves[0] | halves[1]) == 0;
  }

  // Adds a triangle that runs counter-clockwise, at the depth of its farthest corner. `min` and
  // `max` are its box.
  void Add(Float4 a, Float4 b, Float4 c, Float4 min, Float4 max) {
    // A lane for each edge. Those that rise bound a row on the right, and those that fall on the
    // left.
    constexpr float kFar = 1e9F;
    const Float4 x = {a[0], b[0], c[0], c[0]};
    const Float4 y = {a[1], b[1], c[1], c[1]};
    const Float4 rise = Float4{b[1], c[1], a[1], a[1]} - y;
    const Float4 slope = (Float4{b[0], c[0], a[0], a[0]} - x) / rise;
    const Int4 first = Floor(min + 1);
    const Int4 last = Floor(max);
    const Short8 depth = Short8{} + static_cast<int16_t>(last[2] + 1);
    for (int row = min[1] < 0 ? 0 : first[1]; row <= last[1]; ++row) {
      const Float4 crossing = x + (static_cast<float>(row) - y) * slope;
      const Float4 lefts = rise < 0 ? crossing : Float4{} - 1;
      const Float4 rights = rise > 0 ? crossing : Float4{} + kFar;
      const float left = std::max({lefts[0], lefts[1], lefts[2], -1.0F});
      const float right = std::min({rights[0], rights[1], rights[2], limits_[0]});
      if (!(left < right)) continue;
      const int end = static_cast<int>(right + 1);
      for (int column = static_cast<int>(left + 1); column < end; column += kLanes) {
        const Short8 old = Load(column, row);
        const Short8 nearer = (kLaneNumbers < static_cast<int16_t>(end - column)) & (depth < old);
        const Short8 updated = nearer ? depth : old;
        std::memcpy(&depths_[row * stride_ + column], &updated, sizeof updated);
      }
    }
  }

 private:
  using Int4 = int32_t __attribute__((vector_size(16)));
  using Short8 = int16_t __attribute__((vector_size(16)));
  using Long2 = int64_t __attribute__((vector_size(16)));

  static constexpr int kLanes = 8;
  static constexpr Short8 kLaneNumbers = {0, 1, 2, 3, 4, 5, 6, 7};

  // Held within the grid. NaN becomes 0.
  Int4 Floor(Float4 point) const {
    return __builtin_convertvector(Min(Max(point, Float4{}), limits_), Int4);
  }

  Short8 Load(int x, int y) const {
    Short8 depths;
    std::memcpy(&depths, &depths_[y * stride_ + x], sizeof depths);
    return depths;
  }

  int stride_ = 0;  // A row has room for a whole load at its last sample.
  Float4 limits_{};
  std::vector<int16_t> depths_;
};

}  // namespace orrery::render
