#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <vector>

#include "sim/model/compile/asset.h"

namespace orrery::assets {

// How the nodes of a clip file stand to those of a model.
struct JointMatch {
  std::vector<int> nodes;  // For each node of the clip file: the model's, or kNone.
  float unit_ratio = 1;    // What the clip file's positions are multiplied by.
  std::vector<std::string> warnings;
};

// Matches by name, or else by name without letter case and namespace ("mixamorig:Hips" is "hips").
// Where `source` animates a further node between a joint and its parent, `model` gains that node,
// with no effect at rest.
absl::StatusOr<JointMatch> MatchJoints(const Asset& source, Asset& model);

}  // namespace orrery::assets
