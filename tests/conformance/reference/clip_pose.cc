#include "tests/conformance/reference/clip_pose.h"

#include <gtest/gtest.h>

#include "sim/anim/edit.h"
#include "sim/anim/posing.h"

namespace orrery {

Pose PoseInClip(const Model& model, const std::optional<std::string>& clip, double time) {
  Controller controller;
  if (clip) {
    const AnimationPatch patch{.clip = clip, .time = time, .paused = true, .loop = LoopMode::kOnce};
    EXPECT_EQ(Edit(controller, model.rig, patch, 0), absl::OkStatus());
  }
  return PoseOf(model.rig, controller, 0);
}

}  // namespace orrery
