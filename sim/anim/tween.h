#pragma once

#include <algorithm>

namespace orrery {

// A stretch of world time over which something changes at a steady rate.
struct Fade {
  double end_time() const { return start_time + seconds; }

  // From 0 to 1. A fade of no length is always complete.
  double ProgressAt(double time) const {
    return seconds > 0 && time < end_time() ? std::clamp((time - start_time) / seconds, 0.0, 1.0)
                                            : 1;
  }

  bool operator==(const Fade&) const = default;

  double start_time = 0;
  double seconds = 0;
};

// A value on its way to another.
template <typename T>
struct Tween {
  bool operator==(const Tween&) const = default;

  T from{};
  T to{};
  Fade fade;
  bool releasing = false;  // An override on its way back to the animated value instead of `to`.
};

// Of a tween that has no animated value to go back to.
inline double ValueAt(const Tween<double>& tween, double time) {
  const double progress = tween.fade.ProgressAt(time);
  return progress == 1 ? tween.to : tween.from + (tween.to - tween.from) * progress;
}

}  // namespace orrery
