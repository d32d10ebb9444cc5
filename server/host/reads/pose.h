#pragma once

#include <absl/status/statusor.h>

#include "orrery/v1/world.pb.h"
#include "sim/world/observer.h"

namespace orrery::server {

// All that GetPose needs of a world, copied, so that a big model is posed and measured off the
// strand.
class PoseSubject {
 public:
  // On the world's strand.
  static absl::StatusOr<PoseSubject> Take(Observer observer, const v1::GetPoseRequest& request);

  // On any thread.
  void Answer(v1::Pose* out) const;

 private:
  ModelRef model_;
  Controller controller_;
  Transform transform_;
  double time_ = 0;
  uint64_t revision_ = 0;
  bool exact_bounds_ = false;
};

}  // namespace orrery::server
