#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "assets/retarget/humanoid/roles.h"

namespace orrery::assets::retarget {

// An upload's `jointMap`, with nodes in place of their names.
struct JointMap {
  // Each entry pairs a joint of the source with one of the target, or with "" for none; or it pairs
  // a humanoid role, on either side, with the joint that plays it.
  static absl::StatusOr<JointMap> Resolve(const std::map<std::string, std::string>& entries,
                                          std::span<const std::string> source_names,
                                          std::span<const std::string> target_names);

  // A node of the source, and the node of the target that follows it or kNone.
  std::vector<std::pair<int, int>> pairs;
  RoleNodes source_roles;
  RoleNodes target_roles;
};

}  // namespace orrery::assets::retarget
