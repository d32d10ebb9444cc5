#pragma once

#include <span>
#include <vector>

#include "sim/math/vectors.h"

namespace orrery {

// A line through points, straight or smooth, measured so that it can be walked at a steady speed.
class Route {
 public:
  struct Spot {
    glm::dvec3 position;
    glm::dvec3 heading;  // Of any length; zero only if the route has none.
  };

  // `points` are finite, and at least one. A closed route returns to the first.
  Route(std::span<const glm::dvec3> points, bool closed, bool smooth);

  // `distance` is from 0 to length().
  Spot At(double distance) const;

  double length() const { return distances_.back(); }
  const std::vector<glm::dvec3>& points() const { return points_; }  // Without repeats in a row.
  bool closed() const { return closed_; }
  bool smooth() const { return smooth_; }

  bool operator==(const Route&) const = default;

 private:
  // A smooth span is measured in this many chords.
  static constexpr size_t kChords = 8;

  size_t chords_per_span() const { return smooth_ ? kChords : 1; }
  size_t Next(size_t point) const { return point + 1 < points_.size() ? point + 1 : 0; }
  // By what share the curve's pace rises along a chord, judged by its neighbours in the span.
  double GrowthOver(size_t chord) const;
  Spot OnSpan(size_t span, double progress) const;

  bool closed_;
  bool smooth_;
  std::vector<glm::dvec3> points_;
  std::vector<glm::dvec3> directions_;  // Of a smooth route, at each point.
  std::vector<double> distances_;       // From the start to the ends of the chords.
};

}  // namespace orrery
