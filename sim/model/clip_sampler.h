#pragma once

#include <span>
#include <vector>

#include "sim/model/rig.h"
#include "sim/model/sampling.h"

namespace orrery {

// Poses a skeleton from a clip's authored keys, for the analysis of clips. Entities are posed by
// the kernels of sim/anim instead. The skeleton and the clip are checked, and outlive the sampler.
class ClipSampler {
 public:
  ClipSampler(const Skeleton& skeleton, const Clip& clip);
  // Poses only `nodes` and their ancestors.
  ClipSampler(const Skeleton& skeleton, const Clip& clip, std::span<const int> nodes);

  // For each node, its matrix in model space. They are valid until the next call.
  std::span<const glm::dmat4> MatricesAt(double time, Side side = Side::kAfter);
  // The local transforms that the last call went by.
  const std::vector<NodeTransform>& locals() const { return locals_; }

 private:
  void Select(const Clip& clip, const std::vector<bool>& posed);

  const Skeleton& skeleton_;
  std::vector<int> nodes_;
  std::vector<const Track*> tracks_;
  std::vector<NodeTransform> locals_;
  std::vector<glm::dmat4> matrices_;
};

}  // namespace orrery
