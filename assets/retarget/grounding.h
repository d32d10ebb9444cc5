#pragma once

#include <span>

#include "assets/retarget/figure.h"
#include "assets/retarget/keys.h"
#include "assets/retarget/mapping.h"

namespace orrery::assets::retarget {

// Says where the target's hips go in each frame of one clip. Its limbs point as the source's do but
// have other lengths, so copying the height of the hips would sink its feet or leave them in the
// air. The figures and the mapping outlive it.
class Grounding {
 public:
  Grounding(const Figure& source, const Figure& target, const Mapping& mapping, const Clip& clip,
            std::span<const KeyTime> times);

  // How far to move the target so that, in proportion to its legs, it has gone as far as the source
  // and is as high above the floor.
  glm::dvec3 ShiftFor(std::span<const glm::dmat4> source_pose,
                      std::span<const glm::dmat4> target_pose) const;

 private:
  const Figure& source_;
  const Figure& target_;
  const Mapping& mapping_;
  glm::dvec3 start_{0};      // Where the source's pelvis is when it has gone nowhere.
  double floor_ = 0;         // The clip's floor, above the source's own.
  bool goes_below_ = false;  // Whether the clip leaves the floor downwards, as in a swim.
};

}  // namespace orrery::assets::retarget
