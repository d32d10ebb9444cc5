#include "assets/retarget/humanoid/neutral_pose.h"

#include <algorithm>
#include <glm/matrix.hpp>

#include "assets/retarget/humanoid/geometry.h"
#include "sim/model/clip_sampler.h"

namespace orrery::assets::retarget {

std::optional<std::vector<NodeTransform>> BindPoseOf(const Model& model) {
  const auto skin =
      std::ranges::max_element(model.skins, {}, [](const Skin& s) { return s.joints.size(); });
  if (skin == model.skins.end() || skin->joints.empty()) return std::nullopt;
  const Skeleton& skeleton = model.rig.skeleton;
  std::vector<std::optional<glm::dquat>> bound(skeleton.size());
  for (size_t i = 0; i < skin->joints.size(); ++i) {
    const glm::dmat4 matrix = glm::inverse(glm::dmat4(skin->inverse_bind_matrices[i]));
    if (!IsFinite(matrix[0] + matrix[1] + matrix[2])) return std::nullopt;
    bound[skin->joints[i]] = RotationOf(matrix);
  }

  // The skin may have been bound in other axes than the model's, which the top joint shows.
  std::vector<glm::dmat4> matrices = ModelMatrices(skeleton, skeleton.rest);
  const auto bind_to_rest = [&](int joint) {
    return RotationOf(matrices[joint]) * glm::conjugate(*bound[joint]);
  };
  const glm::dquat at_top = bind_to_rest(std::ranges::min(skin->joints));
  if (std::ranges::all_of(skin->joints, [&](int joint) {
        return RadiansBetween(bind_to_rest(joint), at_top) < glm::radians(2.0);
      })) {
    return std::nullopt;
  }

  const glm::dquat axes = NearestAxisRotation(at_top);
  std::vector<NodeTransform> locals = skeleton.rest;
  for (int node = 0; node < skeleton.size(); ++node) {
    const int parent = skeleton.parents[node];
    const glm::dmat4 above = parent == kNone ? glm::dmat4(1) : matrices[parent];
    if (bound[node]) {
      const glm::dmat3 turn = glm::mat3_cast(axes * glm::conjugate(bind_to_rest(node)));
      locals[node].rotation =
          LocalRotation(above, turn * glm::dmat3(matrices[node]), locals[node].scale);
    }
    matrices[node] = above * glm::dmat4(locals[node].ToMatrix());
  }
  return locals;
}

std::optional<std::vector<NodeTransform>> FirstFrameOf(const Model& model) {
  if (model.rig.clips.empty()) return std::nullopt;
  ClipSampler sampler(model.rig.skeleton, model.rig.clips.front());
  sampler.MatricesAt(0);
  return sampler.locals();
}

}  // namespace orrery::assets::retarget
