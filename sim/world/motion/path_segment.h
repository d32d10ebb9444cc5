#pragma once

#include <cmath>
#include <cstdint>

#include "sim/world/motion/placement.h"

namespace orrery {

// A placement that follows a path, for as long as it stays on one piece of the route: for a walker,
// most of a second. It holds in 120 bytes what Placement::At gathers from three places and
// then measures, and agrees with that but for rounding.
class PathSegment {
 public:
  // Whether its one motion is a path that turns at once, and it does not glide.
  static bool Suits(const Placement& placement);

  // For a placement that suits. It is empty before the path starts and after it ends, on a piece
  // that turns too sharply to be sure of its heading, and where rounding would show.
  static PathSegment Of(const Placement& placement, double time);

  bool empty() const { return rate_ == 0; }
  // Whether Move sets the rotation too.
  bool faces_forward() const { return face_forward_; }

  // If so, Of would make this same segment at `time`. So nothing depends on when a segment was
  // made.
  bool Lasts(double time) const { return std::abs(ShareAt(time) - 0.5) < 0.5 - kMargin; }

  // It is not empty, and `transform` is its placement's at any time.
  void Move(double time, Transform& transform) const;

 private:
  // At either end, as a share of the segment. Rounding stays far below it.
  static constexpr double kMargin = 1e-4;

  // Rounding the growth to this moves a walker by less than a ten-billionth of its segment.
  static constexpr double kGrowthUnit = 1e-9;

  double ShareAt(double time) const { return (time - start_time_) * rate_; }
  double ProgressAt(double time) const { return Steadied(ShareAt(time), growth_ * kGrowthUnit); }

  Curve curve_;  // In the parent's space.
  double start_time_ = 0;
  double rate_ = 0;     // Segments a second.
  int32_t growth_ = 0;  // In units of kGrowthUnit.
  bool face_forward_ = false;
};

// Placement::At, to the last bit as a PathSegment gives it. So a root stands in the same place for
// a reader that keeps its segment and for one that does not.
Transform RootTransformAt(const Placement& placement, double time);
// The same, and it gives that segment, which is empty if there is none.
Transform RootTransformAt(const Placement& placement, double time, PathSegment& segment);

}  // namespace orrery
