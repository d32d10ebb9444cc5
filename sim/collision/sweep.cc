// The distance between two convex shapes is a convex function of how far one of them has moved
// along a line. Newton's method therefore approaches the first touch from before it and never steps
// past it, which is known as conservative advancement.

#include "sim/collision/sweep.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "sim/spatial/ray.h"

namespace orrery {
namespace {

constexpr double kSweepPrecision = 1e-9;  // In metres.
// A graze converges slowest, by halving its error in each step.
constexpr int kMaxAdvances = 64;

struct LineSegment {
  glm::dvec3 from;
  glm::dvec3 to;
};

// The nearest pair of points that it has been offered.
struct ClosestPoints {
  void Offer(const glm::dvec3& segment_point, const glm::dvec3& shape_point) {
    if (const double offered = LengthSquared(segment_point - shape_point); offered < square) {
      *this = {segment_point, shape_point, offered};
    }
  }

  glm::dvec3 on_segment{0};
  glm::dvec3 on_shape{0};
  double square = std::numeric_limits<double>::infinity();
};

glm::dvec3 NearestOn(const LineSegment& segment, const glm::dvec3& point) {
  const glm::dvec3 way = segment.to - segment.from;
  const double square = LengthSquared(way);
  if (square == 0) return segment.from;
  return segment.from + way * std::clamp(glm::dot(point - segment.from, way) / square, 0.0, 1.0);
}

// Clamps the closest points of the two lines, to one segment and the other in turn.
void OfferEdge(const LineSegment& segment, const LineSegment& edge, ClosestPoints& closest) {
  const glm::dvec3 way = segment.to - segment.from;
  const glm::dvec3 edge_way = edge.to - edge.from;
  const glm::dvec3 normal = glm::cross(way, edge_way);
  const double square = LengthSquared(normal);
  const double share =
      square > 0 ? glm::dot(glm::cross(edge.from - segment.from, edge_way), normal) / square : 0;
  const glm::dvec3 on_edge = NearestOn(edge, segment.from + way * std::clamp(share, 0.0, 1.0));
  closest.Offer(NearestOn(segment, on_edge), on_edge);
}

// The closest point of a face is under an end of the segment, or where the segment crosses it.
void OfferFace(const LineSegment& segment, const Triangle& triangle, ClosestPoints& closest) {
  const auto& [a, b, c] = triangle;
  const glm::dvec3 normal = glm::cross(b - a, c - a);
  const double square = LengthSquared(normal);
  // A sliver's normal is mostly rounding, and its edges stand for it.
  if (square <= 1e-20 * LengthSquared(b - a) * LengthSquared(c - a)) return;
  const auto offer_below = [&](const glm::dvec3& point) {
    for (int i = 0; i < 3; ++i) {
      const glm::dvec3 edge = triangle[(i + 1) % 3] - triangle[i];
      if (glm::dot(glm::cross(edge, point - triangle[i]), normal) < 0) return;
    }
    closest.Offer(point, point - normal * (glm::dot(point - triangle[0], normal) / square));
  };
  offer_below(segment.from);
  offer_below(segment.to);
  const double from_height = glm::dot(segment.from - a, normal);
  const double to_height = glm::dot(segment.to - a, normal);
  if (from_height * to_height < 0) {
    offer_below(glm::mix(segment.from, segment.to, from_height / (from_height - to_height)));
  }
}

// A capsule that moves from the origin, against the surface of one convex shape.
class ConvexSweep {
 public:
  ConvexSweep(const Capsule& capsule, const Ray& ray, std::span<const Triangle> surface)
      : capsule_(capsule), ray_(ray), surface_(surface) {}

  std::optional<SweepHit> Run() const {
    std::optional<SweepHit> touch = Advance(0, capsule_.radius);
    if (!touch || touch->surface.distance > ray_.length) return std::nullopt;
    // Without this, a capsule that slides over a floor would catch on the floor's inner edges.
    const double depth = std::min(kTouchingDistance, capsule_.radius / 2);
    if (!Advance(touch->surface.distance, capsule_.radius - depth)) return std::nullopt;
    touch->point += ray_.origin;
    return touch;
  }

 private:
  // Goes on from `distance` until the segment is within `radius` of the surface, and approaching.
  std::optional<SweepHit> Advance(double distance, double radius) const {
    for (int step = 0; step < kMaxAdvances; ++step) {
      const ClosestPoints closest = ClosestAt(distance);
      const double apart = std::sqrt(closest.square);
      if (apart <= kSweepPrecision && distance == 0) return std::nullopt;
      const glm::dvec3 normal =
          apart > 0 ? (closest.on_segment - closest.on_shape) / apart : -ray_.direction;
      const double approach = -glm::dot(normal, ray_.direction);
      if (approach <= kSweepPrecision) return std::nullopt;
      // Far along the ray, doubles are coarser than kSweepPrecision.
      if (apart - radius <= std::max(kSweepPrecision, 1e-14 * distance)) {
        return SweepHit{{distance, normal}, closest.on_shape};
      }
      distance += (apart - radius) / approach;
    }
    return std::nullopt;
  }

  ClosestPoints ClosestAt(double distance) const {
    const glm::dvec3 middle = ray_.direction * distance;
    const LineSegment segment{middle - capsule_.half_axis, middle + capsule_.half_axis};
    ClosestPoints closest;
    for (const Triangle& triangle : surface_) {
      OfferFace(segment, triangle, closest);
      for (int i = 0; i < 3; ++i) OfferEdge(segment, {triangle[i], triangle[(i + 1) % 3]}, closest);
    }
    return closest;
  }

  const Capsule& capsule_;
  const Ray& ray_;
  std::span<const Triangle> surface_;  // Measured from the ray's origin.
};

bool ComesNear(const Capsule& capsule, const Ray& ray, const Box& bounds) {
  const glm::dvec3 reach = glm::abs(capsule.half_axis) + capsule.radius + kTouchingDistance;
  const Ray middle{ray.origin, ray.direction, ray.length};
  return Entry(middle, Box{bounds.min - reach, bounds.max + reach}).has_value();
}

}  // namespace

std::optional<SweepHit> Sweep(const Capsule& capsule, const Ray& ray, const Triangle& triangle) {
  Box bounds;
  for (const glm::dvec3& corner : triangle) bounds.Include(corner);
  if (!ComesNear(capsule, ray, bounds)) return std::nullopt;
  Triangle relative = triangle;
  for (glm::dvec3& corner : relative) corner -= ray.origin;
  return ConvexSweep(capsule, ray, {&relative, 1}).Run();
}

std::optional<SweepHit> Sweep(const Capsule& capsule, const Ray& ray, const OrientedBox& box) {
  if (!ComesNear(capsule, ray, box.Bounds())) return std::nullopt;
  const OrientedBox segment{ray.origin, {capsule.half_axis, glm::dvec3(0), glm::dvec3(0)}};
  if (Touches(segment, box)) return std::nullopt;

  std::array<Triangle, 12> faces;
  size_t count = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const glm::dvec3& u = box.half_edges[(axis + 1) % 3];
    const glm::dvec3& v = box.half_edges[(axis + 2) % 3];
    for (const double side : {-1.0, 1.0}) {
      const glm::dvec3 middle = box.center - ray.origin + box.half_edges[axis] * side;
      faces[count++] = {middle - u - v, middle + u - v, middle + u + v};
      faces[count++] = {middle - u - v, middle + u + v, middle - u + v};
    }
  }
  return ConvexSweep(capsule, ray, faces).Run();
}

}  // namespace orrery
