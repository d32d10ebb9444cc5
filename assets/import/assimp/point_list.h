#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/math/vectors.h"

namespace orrery::assets::assimp {

// The points of a mesh that Assimp cannot read right. It is shown (index, 0, 0) for each point
// instead, so that the vertices which it makes can be traced back to them.
struct PointList {
  struct Target {
    std::string name;
    float weight = 0;                // At rest.
    std::vector<glm::vec3> offsets;  // For each point.
  };

  std::vector<glm::vec3> positions;
  std::vector<Target> targets;
};

// By the name of Assimp's mesh.
using PointLists = std::map<std::string, PointList>;

}  // namespace orrery::assets::assimp
