#include "sim/nav/walkers/trajectory.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>

namespace orrery::nav {
namespace {

constexpr double kTurnSeconds = 0.4;

bool IsPath(const Motion& motion) { return std::holds_alternative<Path>(motion.kind); }

}  // namespace

Trajectory::Trajectory(std::span<const glm::dvec3> points, const Manner& manner, double start_time)
    : origin_(points.front()) {
  absl::InlinedVector<glm::dvec3, 8> offsets(points.size());
  for (size_t i = 0; i < points.size(); ++i) offsets[i] = points[i] - origin_;
  Path path =
      Path::Through(offsets, manner.speed, manner.loop, /*smooth=*/false, manner.faces_forward);
  if (path.route.length() == 0 || path.speed == 0) return;
  if (manner.faces_forward) path.turn_seconds = kTurnSeconds;
  motion_ = {std::move(path), start_time};
  end_time_ = motion_->EndTime();
}

Trajectory Trajectory::Of(const Placement& placement) {
  Trajectory trajectory(placement.transform.position);
  const auto* const path = std::ranges::find_if(placement.motions, IsPath);
  if (path == placement.motions.end()) return trajectory;
  trajectory.motion_ = *path;
  trajectory.end_time_ = path->EndTime();
  return trajectory;
}

Placement Trajectory::Into(const Placement& placement, double now) const {
  absl::InlinedVector<Motion, 1> motions;
  if (motion_) motions.push_back(*motion_);
  Placement result;
  if (!placement.glide && std::ranges::all_of(placement.motions, IsPath)) {
    result.transform = placement.At(now);
  } else {
    result = placement;
    EndTravel(result, now);
    motions.insert(motions.end(), result.motions.begin(), result.motions.end());
  }
  result.transform.position = origin_;
  result.motions = SharedArray<Motion>(motions);
  return result;
}

Route::Spot Trajectory::SpotAt(double time) const {
  if (!has_path()) return {origin_, glm::dvec3(0)};
  Route::Spot spot = path().SpotAfter(std::max(time - motion_->start_time, 0.0));
  spot.position += origin_;
  return spot;
}

double Trajectory::TimeAtDistance(double distance) const {
  return motion_->start_time + distance / speed();
}

}  // namespace orrery::nav
