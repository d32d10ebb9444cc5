#pragma once

#include <optional>
#include <string>
#include <vector>

#include "assets/retarget/figure.h"
#include "assets/retarget/joint_map.h"
#include "assets/retarget/mapping.h"
#include "sim/model/model.h"

namespace orrery::assets::retarget {

// Carries the clips of one model over to the skeleton of another, in model space: by their roles if
// both are humanoids, and otherwise joint by joint. Both models outlive it.
class Retargeter {
 public:
  // `pairs` has, for each node of the source, the target's node that has its name or that `map`
  // gives it; or kNone.
  Retargeter(const Model& source, const Model& target, const std::vector<int>& pairs,
             const JointMap& map);

  // Null unless that model is a humanoid.
  const Humanoid* source_humanoid() const { return source_ ? &source_->humanoid() : nullptr; }
  const Humanoid* target_humanoid() const { return target_ ? &target_->humanoid() : nullptr; }
  bool by_roles() const { return source_ && target_; }

  // What may come out wrong.
  std::vector<std::string> Doubts() const;

  // The positions and rotations of the target's nodes, for a clip of the source.
  std::vector<Track> TracksFor(const Clip& clip) const;

 private:
  const Skeleton& source_skeleton_;
  const Skeleton& target_skeleton_;
  std::optional<Figure> source_;
  std::optional<Figure> target_;
  Mapping mapping_;
};

}  // namespace orrery::assets::retarget
