#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace orrery::render {

struct Influence {
  uint16_t joint = 0;
  float weight = 0;
};

// The two joints that move a point of a proxy most.
struct Binding {
  // Adds up the weights of each joint, and keeps the two heaviest. Some weight must be above 0.
  static Binding Of(std::span<Influence> influences);
  static Binding Mix(const Binding& a, const Binding& b, float share_of_b);

  float WeightOf(uint16_t joint) const;
  // The share of the weight that would have to move to other joints, from 0 to 1.
  float DistanceTo(const Binding& other) const;

  std::array<Influence, 2> influences;  // The heavier first. The weights sum to 1.
};

}  // namespace orrery::render
