#include "sim/model/sampling.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace orrery {
namespace {

// The weights of two unit quaternions on the short arc between them.
std::pair<double, double> SlerpWeights(double dot, double amount) {
  const double sign = dot < 0 ? -1 : 1;
  if (std::abs(dot) > 0.9999) return {1 - amount, sign * amount};
  const double angle = std::acos(std::abs(dot));
  return {std::sin((1 - amount) * angle) / std::sin(angle),
          sign * std::sin(amount * angle) / std::sin(angle)};
}

}  // namespace

void Keys::Sample(float time, Side side, size_t first, std::span<float> out) const {
  const std::vector<float>& times = track_.times;
  const bool rotation = track_.property == Track::Property::kRotation;
  const size_t next = (side == Side::kAfter ? std::ranges::upper_bound(times, time)
                                            : std::ranges::lower_bound(times, time)) -
                      times.begin();
  const size_t key = next == 0 ? 0 : next - 1;

  if (next == 0 || next == size() || times[key] == time ||
      track_.interpolation == Track::Interpolation::kStep) {
    std::ranges::copy(value(key).subspan(first, out.size()), out.begin());
  } else {
    const double seconds = double{times[next]} - times[key];
    const double t = (double{time} - times[key]) / seconds;
    std::pair<double, double> weights(1 - t, t);
    if (cubic_) {
      weights = {1 - t * t * (3 - 2 * t), t * t * (3 - 2 * t)};
    } else if (rotation) {
      weights = SlerpWeights(Dot(value(key), value(next)), t);
    }
    for (size_t i = first; i < first + out.size(); ++i) {
      double sum = weights.first * value(key)[i] + weights.second * value(next)[i];
      if (cubic_) {
        sum += seconds * t * (1 - t) * ((1 - t) * out_tangent(key)[i] - t * in_tangent(next)[i]);
      }
      out[i - first] = static_cast<float>(sum);
    }
  }
  if (rotation) NormalizeRotation(out);
}

void NormalizeRotation(std::span<float> rotation) {
  double squared = 0;
  for (const double part : rotation) squared += part * part;
  if (std::abs(squared - 1) < 1e-6) return;
  if (squared < 1e-24) {
    std::ranges::fill(rotation, 0.0F);
    rotation[3] = 1;
    return;
  }
  for (float& part : rotation) part = static_cast<float>(part / std::sqrt(squared));
}

}  // namespace orrery
