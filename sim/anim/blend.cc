#include "sim/anim/blend.h"

#include <algorithm>
#include <cmath>

namespace orrery {

absl::InlinedVector<Blend::Part, 2> Blend::PartsAt(double value) const {
  const Point* const upper = std::ranges::upper_bound(points, value, {}, &Point::position);
  if (upper == points.begin()) return {{upper, 1}};
  const Point* const lower = upper - 1;
  if (upper == points.end() || lower->position == value) return {{lower, 1}};
  const auto share =
      static_cast<float>((value - lower->position) / (upper->position - lower->position));
  return {{lower, 1 - share}, {upper, share}};
}

const Blend::Point& Blend::LeaderAt(double value) const {
  const absl::InlinedVector<Part, 2> parts = PartsAt(value);
  return *(parts.back().share >= 0.5F ? parts.back() : parts.front()).point;
}

double Blend::PhaseAt(double clock) const {
  const double steady = phase + rate * (clock - start);
  if (ramp_seconds == 0) return steady;
  const double ramped = std::clamp(clock - start, 0.0, ramp_seconds);
  return steady + (start_rate - rate) * ramped * (1 - ramped / (2 * ramp_seconds));
}

double Blend::RateAt(double clock) const {
  if (clock < start || clock >= start + ramp_seconds) return rate;
  return start_rate + (rate - start_rate) * (clock - start) / ramp_seconds;
}

double Blend::ClipTimeAt(const Point& point, double duration, double clock) const {
  if (duration == 0) return 0;
  const double rounds =
      point.cycles == 0 ? clock / duration : point.offset + PhaseAt(clock) / point.cycles;
  return (rounds - std::floor(rounds)) * duration;
}

void Blend::Restart(double clock) {
  const double present_rate = RateAt(clock);
  const double seconds_left = clock < start ? 0 : start + ramp_seconds - clock;
  phase = PhaseAt(clock);
  start = clock;
  start_rate = seconds_left > 0 ? present_rate : 0;
  ramp_seconds = std::max(seconds_left, 0.0);
}

}  // namespace orrery
