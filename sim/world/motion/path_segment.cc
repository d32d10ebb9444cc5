#include "sim/world/motion/path_segment.h"

#include <algorithm>
#include <utility>

namespace orrery {
namespace {

// In lengths of a segment, the most that a time or a distance may be. A double then resolves a
// millionth of the segment.
constexpr double kMostSegments = 1e10;

// Whether the heading stays well above the length at which a route takes the chord instead. It is
// at least |linear| - 2 |square| - 3 |cubic|, and (a + b + c)^2 <= 3 (a^2 + b^2 + c^2).
bool KeepsItsHeading(const Curve& curve, const glm::dvec3& chord) {
  return LengthSquared(curve.linear) >
         3 * (4 * LengthSquared(curve.square) + 9 * LengthSquared(curve.cubic) +
              1e-10 * LengthSquared(chord));
}

// Facing(forward), as a turn about Y after one about X. Each is the sum of two directions, which
// lies at half the angle between them.
[[gnu::always_inline]] inline glm::dquat Upright(const glm::dvec3& forward) {
  const double level_square = forward.x * forward.x + forward.z * forward.z;
  const double square = level_square + forward.y * forward.y;
  if (level_square <= 1e-12 * square) return Facing(forward);
  const double level = std::sqrt(level_square);
  const double length = forward.y == 0 ? level : std::sqrt(square);
  const double sum = level + std::abs(forward.z);
  // Half of a crowd faces backward, so an index is cheaper than a branch.
  const double yaw[] = {sum, forward.x};
  const bool backward = forward.z < 0;
  const double norm = 0.5 / std::sqrt(level * sum * length * (length + level));
  const double w = yaw[backward ? 1 : 0] * norm;
  const double y = yaw[backward ? 0 : 1] * norm;
  // Starting from 0 keeps a level heading clear of -0.
  return {w * (length + level), 0 - w * forward.y, y * (length + level), 0 + y * forward.y};
}

}  // namespace

bool PathSegment::Suits(const Placement& placement) {
  if (placement.glide || placement.motions.size() != 1) return false;
  const auto* const path = std::get_if<Path>(&placement.motions[0].kind);
  return path != nullptr && path->turn_seconds == 0;
}

PathSegment PathSegment::Of(const Placement& placement, double time) {
  const Motion& motion = placement.motions[0];
  if (time < motion.start_time || time >= motion.EndTime()) return {};
  const Path& path = std::get<Path>(motion.kind);
  const Path::Progress progress = path.ProgressAfter(time - motion.start_time);
  const double length = path.route.length();
  const bool returning = progress.distance > length;
  Route::Piece piece =
      path.route.PieceAt(returning ? 2 * length - progress.distance : progress.distance);
  if (returning) {
    std::swap(piece.from, piece.to);
    piece.start = 2 * length - (piece.start + piece.length);
    piece.growth = -piece.growth;
  }

  PathSegment segment;
  const double start = progress.earlier_rounds + piece.start;
  segment.curve_ = piece.span.Part(piece.from, piece.to);
  segment.curve_.origin += placement.transform.position;
  segment.start_time_ = motion.start_time + (start - path.start_distance) / path.speed;
  segment.growth_ = static_cast<int32_t>(std::lround(piece.growth / kGrowthUnit));
  const double largest =
      (std::abs(segment.start_time_) + std::abs(motion.start_time)) * path.speed + start +
      path.start_distance;
  if (largest >= kMostSegments * piece.length) return {};
  if (path.face_forward && !KeepsItsHeading(segment.curve_, piece.chord)) return {};
  segment.rate_ = path.speed / piece.length;
  segment.face_forward_ = path.face_forward;
  return segment;
}

void PathSegment::Move(double time, Transform& transform) const {
  const double progress = ProgressAt(time);
  transform.position = curve_.At(progress);
  if (face_forward_) transform.rotation = Upright(curve_.HeadingAt(progress));
}

Transform RootTransformAt(const Placement& placement, double time) {
  PathSegment segment;
  return RootTransformAt(placement, time, segment);
}

Transform RootTransformAt(const Placement& placement, double time, PathSegment& segment) {
  segment = PathSegment::Suits(placement) ? PathSegment::Of(placement, time) : PathSegment();
  if (segment.empty()) return placement.At(time);
  Transform transform = placement.transform;
  segment.Move(time, transform);
  return transform;
}

}  // namespace orrery
