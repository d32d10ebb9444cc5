#include "assets/retarget/joint_map.h"

#include <algorithm>
#include <optional>

#include "sim/base/error.h"
#include "sim/model/naming.h"

namespace orrery::assets::retarget {
namespace {

int NodeNamed(std::span<const std::string> names, const std::string& name) {
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? kNone : static_cast<int>(found - names.begin());
}

absl::Status NoSuchJoint(const char* holder, std::span<const std::string> names,
                         const std::string& name) {
  return InvalidArgument(
      "BAD_JOINT_MAP", "jointMap: %s is neither a humanoid role nor a joint of %s; %s",
      Quoted(name), holder, ListNames(names.size(), [&](int i) { return Quoted(names[i]); }));
}

}  // namespace

absl::StatusOr<JointMap> JointMap::Resolve(const std::map<std::string, std::string>& entries,
                                           std::span<const std::string> source_names,
                                           std::span<const std::string> target_names) {
  JointMap map;
  for (const auto& [key, value] : entries) {
    const int source = NodeNamed(source_names, key);
    const int target = NodeNamed(target_names, value);
    const std::optional<int> key_role = RoleNamed(key);
    const std::optional<int> value_role = RoleNamed(value);
    if (source != kNone && (target != kNone || value.empty())) {
      if (target != kNone &&
          std::ranges::count(map.pairs, target, &std::pair<int, int>::second) > 0) {
        return InvalidArgument("BAD_JOINT_MAP",
                               "jointMap: the model's %s can follow only one joint", Quoted(value));
      }
      map.pairs.emplace_back(source, target);
    } else if (source != kNone && value_role) {
      map.source_roles.Assign(*value_role, source);
    } else if (key_role && target != kNone) {
      map.target_roles.Assign(*key_role, target);
    } else if (const int player = NodeNamed(source_names, value); key_role && player != kNone) {
      map.source_roles.Assign(*key_role, player);
    } else if (source == kNone && !key_role) {
      return NoSuchJoint("the clip file", source_names, key);
    } else {
      return NoSuchJoint("the model", target_names, value);
    }
  }
  return map;
}

}  // namespace orrery::assets::retarget
