#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace orrery {

// One property of one node over time, as glTF defines it. Before the first key and after the last,
// the nearest key holds.
struct Track {
  enum class Property : uint8_t { kPosition, kRotation, kScale, kMorphWeights };
  enum class Interpolation : uint8_t { kLinear, kStep, kCubic };

  int node = 0;
  Property property = Property::kPosition;
  Interpolation interpolation = Interpolation::kLinear;
  std::vector<float> times;  // Seconds.
  // For each key: x y z, or x y z w, or a weight for each morph target. A cubic key has three such
  // groups: in-tangent, value, out-tangent.
  std::vector<float> values;
};

// A named moment of a clip, such as a footstep. Playing past it raises an event.
struct Marker {
  std::string name;
  double time = 0;
};

}  // namespace orrery
