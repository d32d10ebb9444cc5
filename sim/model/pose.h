#pragma once

#include <vector>

#include "sim/math/vectors.h"
#include "sim/model/hidden_nodes.h"

namespace orrery {

// One instance of a model at one moment.
struct Pose {
  std::vector<glm::mat4> matrices;   // For each node, in model space.
  std::vector<float> morph_weights;  // For each of the skeleton's.
  HiddenNodes hidden;                // Bounds and rays leave these out. Posing leaves it empty.
};

}  // namespace orrery
