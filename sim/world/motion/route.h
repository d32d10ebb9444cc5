#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "sim/base/shared_array.h"
#include "sim/math/shapes.h"

namespace orrery {

// A cubic polynomial, for progress from 0 to 1.
struct Curve {
  glm::dvec3 At(double progress) const {
    return origin + (linear + (square + cubic * progress) * progress) * progress;
  }
  glm::dvec3 HeadingAt(double progress) const {
    return linear + (2.0 * square + 3.0 * progress * cubic) * progress;
  }
  // The stretch between two progresses, as a curve of its own. It may run backward.
  Curve Part(double from, double to) const;

  glm::dvec3 origin{0};
  glm::dvec3 linear{0};
  glm::dvec3 square{0};
  glm::dvec3 cubic{0};
};

// The progress along a curve at a `share` of its length, if its pace rises by `growth` on the way.
inline double Steadied(double share, double growth) {
  return share + growth * share * (1 - share) / 2;
}

// A line through points, straight or smooth, measured so that it can be walked at a steady speed.
// In a crowd each has its own, so it keeps only the points and the distances to them, and works out
// the rest when asked. Its copies share those.
class Route {
 public:
  struct Spot {
    glm::dvec3 position;
    glm::dvec3 heading;  // Of any length; zero only if the route has none.
  };

  // The span from one point to the next, or if that is smooth, one of the parts it is measured in.
  struct Piece {
    Curve span;
    glm::dvec3 chord;  // Of the span.
    double from = 0;   // In the span's progress.
    double to = 1;
    double start = 0;  // The distance along the route.
    double length = 0;
    double growth = 0;
  };

  // `points` are finite, and at least one. A closed route returns to the first.
  Route(std::span<const glm::dvec3> points, bool closed, bool smooth);

  // `distance` is from 0 to length().
  Spot At(double distance) const;
  // The same, for a route of more than one point.
  Piece PieceAt(double distance) const;

  // Around all of the line, curves included.
  Sphere Hull() const;

  double length() const { return knots_[size() - 1].end; }
  // Its points, without repeats in a row.
  size_t size() const { return knots_.size(); }
  const glm::dvec3& point(size_t index) const { return knots_[index].point; }
  bool closed() const { return closed_; }
  bool smooth() const { return smooth_; }
  // Whether all its points have the same height.
  bool level() const { return level_; }

  // The most that At moves for each unit of distance. A smooth route is measured in straight
  // pieces, so its pace is uneven within them: by 1.445 times at most, beside a U-turn.
  double max_pace() const { return smooth_ ? 1.5 : 1; }

  // Starts to load a short route into the cache.
  void Prefetch() const { knots_.Prefetch(6 * sizeof(Knot)); }

  bool operator==(const Route&) const = default;

 private:
  static constexpr size_t kPieces = 8;  // Of a smooth span.

  struct Knot {
    bool operator==(const Knot&) const = default;

    glm::dvec3 point;
    double end = 0;  // The distance to the next point, from the start of the route.
  };

  // The distances at which a smooth span's pieces begin and end.
  using PieceBounds = std::array<double, kPieces + 1>;

  Piece Span(std::span<const Knot> knots, size_t index) const;
  static PieceBounds Measure(const Piece& span);

  SharedArray<Knot> knots_;
  bool closed_;
  bool smooth_;
  bool level_;
};

}  // namespace orrery
