#include "assets/import/convert/curve.h"

#include <algorithm>
#include <cmath>

namespace orrery::assets {
namespace {

using Key = Curve::Key;
using Shape = Curve::Shape;
using Beyond = Curve::Beyond;

// A step becomes a ramp this long, a little off its key, so that the key's own time has the right
// value however it is rounded.
constexpr double kStepSeconds = 1e-4;
constexpr double kMaxCycles = 10000;

double Bezier(double a, double b, double c, double d, double t) {
  const double s = 1 - t;
  return s * s * s * a + 3 * s * s * t * b + 3 * s * t * t * c + t * t * t * d;
}

double Cubic(const Key& from, const Key& to, double share) {
  double t = share;
  if (from.out.reach != Curve::Handle().reach || from.next_in.reach != Curve::Handle().reach) {
    // With weighted handles, time is a curve too. It only rises, so halving finds the parameter.
    t = 0.5;
    for (int bit = 2; bit < 32; ++bit) {
      const bool early = Bezier(0, from.out.reach, 1 - from.next_in.reach, 1, t) < share;
      t += std::ldexp(early ? 1 : -1, -bit);
    }
  }
  const double span = to.time - from.time;
  return Bezier(from.value, from.value + from.out.slope * from.out.reach * span,
                to.value - from.next_in.slope * from.next_in.reach * span, to.value, t);
}

double Interpolate(const std::vector<Key>& keys, double time) {
  const auto to = std::ranges::upper_bound(keys, time, {}, &Key::time);
  if (to == keys.begin()) return keys.front().value;
  if (to == keys.end()) return keys.back().value;
  const Key& from = to[-1];
  const double share = (time - from.time) / (to->time - from.time);
  switch (from.shape) {
    case Shape::kHold:
      return time < to->time - 1.5 * kStepSeconds ? from.value : to->value;
    case Shape::kJump:
      return time < from.time + 1.5 * kStepSeconds ? from.value : to->value;
    case Shape::kLinear:
      return std::lerp(from.value, to->value, share);
    case Shape::kCubic:
      break;
  }
  return Cubic(from, *to, share);
}

double EndSlope(const Key& from, const Key& to, const Curve::Handle& handle) {
  if (from.shape == Shape::kCubic) return handle.slope;
  const bool rises = from.shape == Shape::kLinear && to.time > from.time;
  return rises ? (to.value - from.value) / (to.time - from.time) : 0;
}

bool Cycles(const Curve::Extension& extension) {
  return extension.mode != Beyond::kConstant && extension.mode != Beyond::kKeepSlope;
}

}  // namespace

double Curve::Evaluate(double time) const {
  const Key& first = keys.front();
  const Key& last = keys.back();
  const double period = last.time - first.time;
  const bool early = time < first.time;
  const Extension& extension = early ? before : after;
  if ((!early && time <= last.time) || period <= 0 || extension.mode == Beyond::kConstant) {
    return Interpolate(keys, time);
  }

  if (extension.mode == Beyond::kKeepSlope) {
    const Key& second_last = keys[keys.size() - 2];
    return early
               ? first.value + (time - first.time) * EndSlope(first, keys[1], first.out)
               : last.value + (time - last.time) * EndSlope(second_last, last, second_last.next_in);
  }

  double cycle = std::floor((time - first.time) / period);
  if (extension.repeats >= 0) cycle = std::clamp(cycle, -extension.repeats, extension.repeats);
  double within = time - first.time - cycle * period;
  if (extension.mode == Beyond::kMirror && std::fmod(cycle, 2) != 0) within = period - within;
  const double gain = extension.mode == Beyond::kRepeatRelative ? last.value - first.value : 0;
  return Interpolate(keys, first.time + within) + cycle * gain;
}

bool Curve::IsConstant() const {
  return std::ranges::all_of(keys, [&](const Key& key) {
    return key.value == keys.front().value && key.out.slope == 0 && key.next_in.slope == 0;
  });
}

void Curve::AddCorners(double start, double stop, std::vector<double>& times) const {
  if (IsConstant()) return;
  std::vector<double> corners;
  for (size_t i = 0; i < keys.size(); ++i) {
    corners.push_back(keys[i].time);
    if (i + 1 == keys.size() || keys[i].value == keys[i + 1].value) continue;
    for (const double offset : {kStepSeconds, 2 * kStepSeconds}) {
      if (keys[i].shape == Shape::kHold) corners.push_back(keys[i + 1].time - offset);
      if (keys[i].shape == Shape::kJump) corners.push_back(keys[i].time + offset);
    }
  }
  times.insert(times.end(), corners.begin(), corners.end());

  const double first = keys.front().time;
  const double period = keys.back().time - first;
  if ((!Cycles(before) && !Cycles(after)) || period <= 0) return;
  corners.push_back(keys.back().time - kStepSeconds);  // A repeat may jump back.
  const double earliest = std::floor((start - first) / period);
  for (int i = 0; i <= std::min((stop - start) / period + 1, kMaxCycles); ++i) {
    const double cycle = earliest + i;
    const Extension& extension = cycle < 0 ? before : after;
    if (cycle == 0 || !Cycles(extension)) continue;
    const bool mirrored = extension.mode == Beyond::kMirror && std::fmod(cycle, 2) != 0;
    times.push_back(first + cycle * period - kStepSeconds);
    for (const double corner : corners) {
      times.push_back(cycle * period + (mirrored ? 2 * first + period - corner : corner));
    }
  }
}

}  // namespace orrery::assets
