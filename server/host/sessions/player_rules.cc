#include "server/host/sessions/player_rules.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <limits>

#include "proto/fields/json.h"
#include "proto/wire/world/command.h"
#include "server/host/sessions/avatar_commands.h"
#include "sim/base/error.h"
#include "sim/math/ranges.h"
#include "sim/world/commands/interpreter.h"

namespace orrery::server {
namespace {

absl::Status CheckFixedAvatar(const v1::Spawn& avatar) {
  if (!avatar.name().empty() || avatar.if_exists() != v1::IF_EXISTS_UNSPECIFIED) {
    return InvalidArgument("INVALID_AVATAR",
                           "name and ifExists must be left out: the avatar is named after the "
                           "token's subject");
  }
  return wire::FromProto(avatar).status();
}

void KeepInPlace(v1::Animation& animation) {
  if (animation.root_motion() == v1::ROOT_MOTION_MOVES_ENTITY) {
    animation.set_root_motion(v1::ROOT_MOTION_IN_PLACE);
  }
}

}  // namespace

absl::Status CheckRules(const v1::PlayerRules& rules) {
  ORRERY_RETURN_IF_ERROR(CheckRange("maxSpeed", rules.max_speed(), 0));
  for (const std::string& name : rules.commands()) {
    if (std::ranges::count(kSessionCommands, name) != 0) continue;
    return InvalidArgument("INVALID_COMMAND", "commands: %s is none of %s", Quoted(name),
                           SessionCommandsText());
  }
  return Within("avatar", CheckFixedAvatar(rules.avatar()));
}

absl::StatusOr<PlayerRules> PlayerRules::Of(const Grant& grant) {
  PlayerRules rules;
  absl::Status status = fields::FromJson(grant.rules, rules.rules_);
  if (status.ok()) status = CheckRules(rules.rules_);
  if (!status.ok()) {
    return Unauthenticated("INVALID_TOKEN", "the token's rules are wrong: %s", status.message());
  }
  rules.token_id_ = grant.jti;
  rules.expiry_ = grant.expiry;
  return rules;
}

double PlayerRules::max_speed() const {
  return rules_.has_max_speed() ? rules_.max_speed() : std::numeric_limits<double>::infinity();
}

v1::Spawn PlayerRules::AvatarFor(const v1::Spawn& wanted) const {
  if (rules_.has_avatar()) return rules_.avatar();
  v1::Spawn avatar = wanted;
  avatar.clear_motions();
  avatar.clear_nodes();
  if (avatar.has_animation()) KeepInPlace(*avatar.mutable_animation());
  for (v1::Animation& layer : *avatar.mutable_layers()) KeepInPlace(layer);
  return avatar;
}

absl::Status PlayerRules::CheckCommands(std::span<const Command> commands) const {
  if (rules_.commands().empty()) return absl::OkStatus();
  for (size_t i = 0; i < commands.size(); ++i) {
    if (std::ranges::count(rules_.commands(), NameOf(commands[i])) != 0) continue;
    return PermissionDenied("COMMAND_FORBIDDEN", "commands[%d].%s: the token's rules allow only %s",
                            i, NameOf(commands[i]), absl::StrJoin(rules_.commands(), ", "));
  }
  return absl::OkStatus();
}

}  // namespace orrery::server
