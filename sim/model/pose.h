#pragma once

#include <vector>

#include "sim/math/vectors.h"

namespace orrery {

// One instance of a model at one moment.
struct Pose {
  std::vector<glm::mat4> matrices;   // For each node, in model space.
  std::vector<float> morph_weights;  // For each of the skeleton's.
};

}  // namespace orrery
