#include "sim/nav/routes/straight_walk.h"

#include <algorithm>
#include <cmath>

#include "sim/math/time.h"

namespace orrery::nav {
namespace {

constexpr int kMostSlidePieces = 16;
// A piece joins a slide if its speed differs by less than this share.
constexpr double kSpeedTolerance = 0.1;
// Walking into a wall more squarely than this is standing still.
constexpr double kSlowestSlide = 0.05;

// Turns samples of height along a line into few points. It keeps the range of slopes from the last
// point that pass near every sample since, and ends a segment when the next sample is out of it.
class HeightSimplifier {
 public:
  HeightSimplifier(const glm::dvec3& start, const glm::dvec2& way, double tolerance, Polyline& out)
      : start_(Planar(start)),
        way_(way),
        tolerance_(tolerance),
        out_(out),
        kept_{0, start.y},
        last_(kept_) {}

  // `share` is of the way, and does not fall.
  void Add(double share, double height) {
    constexpr double kSameShare = 1e-9;
    if (share - last_.share < kSameShare) return;
    if (const double slope = SlopeTo(share, height); slope < least_slope_ || slope > most_slope_) {
      out_.push_back(AtHeight(start_ + way_ * last_.share, last_.height));
      kept_ = last_;
      least_slope_ = -kNever;
      most_slope_ = kNever;
    }
    least_slope_ = std::max(least_slope_, SlopeTo(share, height - tolerance_));
    most_slope_ = std::min(most_slope_, SlopeTo(share, height + tolerance_));
    last_ = {share, height};
  }

 private:
  struct Sample {
    double share;
    double height;
  };

  double SlopeTo(double share, double height) const {
    return (height - kept_.height) / (share - kept_.share);
  }

  const glm::dvec2 start_;
  const glm::dvec2 way_;
  const double tolerance_;
  Polyline& out_;
  Sample kept_;
  Sample last_;
  double least_slope_ = -kNever;
  double most_slope_ = kNever;
};

// The point on the way to a wall at which a walk stops.
glm::dvec2 ShortOf(const MeshQuery& query, const TraceResult& trace, const glm::dvec2& from,
                   const glm::dvec2& way) {
  const double approach = -glm::dot(way, trace.wall->Inward());
  if (approach <= 0) return from;  // It runs along the wall, and has no margin to give up.
  return from + way * std::max(trace.share - WallMargin(query) / approach, 0.0);
}

// One straight piece of a slide.
struct SlidePiece {
  glm::dvec2 velocity{0};
  double length = 0;
};

// The velocity itself if there is room for it, or else its part along the wall that is in the way,
// as far as that wall goes.
SlidePiece NextPiece(MeshQuery& query, const GroundPoint& from, const glm::dvec2& velocity,
                     double max_length) {
  const double margin = WallMargin(query);
  SlidePiece piece{velocity, max_length};
  // The second wall is for a bend. If that is in the way too, this is a corner.
  for (int walls = 0; walls <= 2; ++walls) {
    const glm::dvec2 way = glm::normalize(piece.velocity) * piece.length;
    const TraceResult trace = query.Trace(from, from.planar() + way);
    if (!trace.wall) return piece;
    if (glm::distance(ShortOf(query, trace, from.planar(), way), from.planar()) > margin)
      return piece;

    const Wall& wall = *trace.wall;
    const glm::dvec2 along = glm::normalize(wall.end - wall.start);
    const double speed = glm::dot(velocity, along);
    if (std::abs(speed) < kSlowestSlide * glm::length(velocity)) break;
    const double to_end =
        std::abs(glm::dot((speed > 0 ? wall.end : wall.start) - from.planar(), along));
    piece = {along * speed, std::min(to_end + 2 * margin, max_length)};
  }
  return {};
}

}  // namespace

StraightWalk WalkStraight(MeshQuery& query, const GroundPoint& from, const glm::dvec2& to,
                          Polyline& points) {
  const glm::dvec2 start = from.planar();
  const TraceResult trace = query.Trace(from, to);
  const glm::dvec2 end = trace.wall ? ShortOf(query, trace, start, to - start) : to;
  if (end == start) return {from, trace.wall};

  const NavPolygon* last = from.polygon;
  if (trace.polygon != from.polygon || !from.polygon->plane) {
    const glm::dvec2 way = end - start;
    const double cells = glm::length(way) / query.grid().cell_size();
    HeightSimplifier heights(from.position, way, query.radius() / 40, points);
    last =
        query
            .Trace(from, end,
                   [&](const NavPolygon& polygon, double enter, double leave) {
                     const int samples =
                         polygon.plane ? 1 : static_cast<int>(std::ceil((leave - enter) * cells));
                     for (int i = 1; i <= samples; ++i) {
                       const double share =
                           std::lerp(enter, leave, static_cast<double>(i) / samples);
                       heights.Add(share, polygon.HeightAt(start + way * share));
                     }
                   })
            .polygon;
  }
  points.push_back(AtHeight(end, last->HeightAt(end)));
  return {{last, points.back()}, trace.wall};
}

Slide SlideAlongWalls(MeshQuery& query, const GroundPoint& from, const glm::dvec2& velocity,
                      double max_length) {
  Slide slide{.points = {from.position}};
  GroundPoint at = from;
  double first_speed = 0;
  for (int i = 0; i < kMostSlidePieces && !slide.unobstructed; ++i) {
    const SlidePiece piece = NextPiece(query, at, velocity, max_length);
    const double speed = glm::length(piece.velocity);
    if (i == 0) first_speed = slide.speed = speed;
    if (speed == 0 || std::abs(speed / first_speed - 1) > kSpeedTolerance) break;
    slide.speed = std::min(slide.speed, speed);
    const glm::dvec2 start = at.planar();
    at = WalkStraight(query, at, start + piece.velocity * (piece.length / speed), slide.points).end;
    max_length -= glm::distance(start, at.planar());
    slide.unobstructed = max_length < WallMargin(query);
  }
  return slide;
}

}  // namespace orrery::nav
