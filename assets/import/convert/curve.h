#pragma once

#include <vector>

namespace orrery::assets {

// One number over time, in seconds.
struct Curve {
  // How a key leads to the next.
  enum class Shape { kHold, kJump, kLinear, kCubic };
  // What the curve does before its first key or after its last.
  enum class Beyond { kConstant, kRepeat, kRepeatRelative, kMirror, kKeepSlope };

  struct Handle {
    double slope = 0;
    double reach = 1.0 / 3;  // As a share of the time between the two keys.
  };

  struct Key {
    double time = 0;
    double value = 0;
    Shape shape = Shape::kLinear;
    Handle out;
    Handle next_in;
  };

  struct Extension {
    Beyond mode = Beyond::kConstant;
    double repeats = -1;  // Negative: without end.
  };

  // There is at least one key.
  double Evaluate(double time) const;
  bool IsConstant() const;

  // Adds the times, from `start` to `stop` and maybe beyond, between which the curve is smooth.
  void AddCorners(double start, double stop, std::vector<double>& times) const;

  std::vector<Key> keys;  // By time.
  Extension before;
  Extension after;
};

}  // namespace orrery::assets
