#include "sim/world/route.h"

#include <algorithm>

namespace orrery {

Route::Route(std::span<const glm::dvec3> points, bool closed, bool smooth)
    : closed_(closed), smooth_(smooth) {
  const auto same = [](const glm::dvec3& a, const glm::dvec3& b) {
    return LengthSquared(a - b) < 1e-18;
  };
  points_.reserve(points.size());
  for (const glm::dvec3& point : points) {
    if (points_.empty() || !same(point, points_.back())) points_.push_back(point);
  }
  while (closed && points_.size() > 1 && same(points_.back(), points_.front())) points_.pop_back();
  const size_t spans = closed && points_.size() > 1 ? points_.size() : points_.size() - 1;

  if (smooth) {
    // The mean of the directions in and out: a sharper corner is turned more tightly.
    directions_.assign(points_.size(), glm::dvec3(0));
    for (size_t span = 0; span < spans; ++span) {
      const glm::dvec3 direction = glm::normalize(points_[Next(span)] - points_[span]);
      directions_[span] += direction * (closed || span > 0 ? 0.5 : 1.0);
      directions_[Next(span)] += direction * (closed || span + 1 < spans ? 0.5 : 1.0);
    }
  }

  distances_.reserve(spans * chords_per_span() + 1);
  distances_.push_back(0);
  glm::dvec3 last = points_.front();
  for (size_t span = 0; span < spans; ++span) {
    for (size_t chord = 1; chord <= chords_per_span(); ++chord) {
      const glm::dvec3 next = OnSpan(span, static_cast<double>(chord) / chords_per_span()).position;
      distances_.push_back(distances_.back() + glm::distance(last, next));
      last = next;
    }
  }
}

Route::Spot Route::At(double distance) const {
  if (points_.size() == 1) return {points_.front(), glm::dvec3(0)};
  const auto end = std::upper_bound(distances_.begin() + 1, distances_.end() - 1, distance);
  const size_t chord = end - distances_.begin() - 1;
  const double chord_length = *end - distances_[chord];
  const double within = chord_length > 0 ? (distance - distances_[chord]) / chord_length : 0;
  if (!smooth_) return OnSpan(chord, within);
  const double eased = within + GrowthOver(chord) * within * (1 - within) / 2;
  return OnSpan(chord / kChords, (static_cast<double>(chord % kChords) + eased) / kChords);
}

double Route::GrowthOver(size_t chord) const {
  const auto length = [&](size_t of) { return distances_[of + 1] - distances_[of]; };
  const size_t before = chord % kChords > 0 ? chord - 1 : chord;
  const size_t after = (chord + 1) % kChords > 0 ? chord + 1 : chord;
  const double reach = static_cast<double>(after - before) * length(chord);
  // Beyond 2, progress would run backward.
  return reach > 0 ? std::clamp((length(after) - length(before)) / reach, -2.0, 2.0) : 0;
}

Route::Spot Route::OnSpan(size_t span, double progress) const {
  const glm::dvec3& start = points_[span];
  const glm::dvec3 chord = points_[Next(span)] - start;
  if (!smooth_) return {start + chord * progress, chord};

  // A cubic Hermite curve, as a polynomial in `progress`.
  const double length = glm::length(chord);
  const glm::dvec3 linear = directions_[span] * length;
  const glm::dvec3 cubic = linear + directions_[Next(span)] * length - 2.0 * chord;
  const glm::dvec3 square = chord - linear - cubic;
  const glm::dvec3 heading = linear + (2.0 * square + 3.0 * progress * cubic) * progress;
  return {start + (linear + (square + cubic * progress) * progress) * progress,
          LengthSquared(heading) > 1e-12 * length * length ? heading : chord};
}

}  // namespace orrery
