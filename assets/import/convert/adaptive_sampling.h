#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace orrery::assets {

template <typename Value>
struct Sample {
  double time;
  Value value;
};

// Samples a function from `start` to `stop`: at its `corners`, and between them as often as it
// takes for interpolation to follow it. `fits(a, b, share, value)` says whether `value` is near
// enough to what lies `share` of the way from `a` to `b`.
template <typename Evaluate, typename Fits>
auto SampleAdaptively(double start, double stop, std::vector<double> corners,
                      const Evaluate& evaluate, const Fits& fits) {
  // Keys as close as frames are baked ones. Their Euler angles may flip from one to the next, and
  // to follow that would be wrong.
  constexpr double kFrameSeconds = 1 / 19.5;
  constexpr double kFinestSeconds = 1 / 240.0;
  constexpr double kSameSeconds = 2e-5;
  constexpr size_t kMaxSamples = 1 << 20;

  std::erase_if(corners, [&](double t) { return t <= start || t > stop - kSameSeconds; });
  corners.push_back(stop);
  std::ranges::sort(corners);

  using Value = decltype(evaluate(0.0));
  std::vector<Sample<Value>> samples = {{start, evaluate(start)}};
  const auto is_straight_to = [&](const Sample<Value>& to) {
    const Sample<Value>& from = samples.back();
    if (to.time - from.time < 2 * kFinestSeconds || samples.size() > kMaxSamples) return true;
    // Uneven shares, which no whole number of turns can hide from.
    return std::ranges::all_of(std::array{0.5, 0.2113, 0.8263}, [&](double share) {
      return fits(from.value, to.value, share, evaluate(std::lerp(from.time, to.time, share)));
    });
  };

  std::vector<Sample<Value>> ahead;
  for (const double corner : corners) {
    const double gap = corner - samples.back().time;
    if (gap < kSameSeconds) continue;
    ahead.push_back({corner, evaluate(corner)});
    while (!ahead.empty()) {
      if (gap <= kFrameSeconds || is_straight_to(ahead.back())) {
        samples.push_back(std::move(ahead.back()));
        ahead.pop_back();
      } else {
        const double middle = (samples.back().time + ahead.back().time) / 2;
        ahead.push_back({middle, evaluate(middle)});
      }
    }
  }
  return samples;
}

}  // namespace orrery::assets
