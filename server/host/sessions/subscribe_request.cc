#include "server/host/sessions/subscribe_request.h"

#include <algorithm>
#include <utility>

#include "proto/wire/view/view.h"
#include "proto/wire/world/command.h"
#include "server/host/sessions/player_rules.h"
#include "server/secrets/secrets.h"
#include "sim/base/error.h"
#include "sim/base/number_text.h"

namespace orrery::server {

absl::StatusOr<ReplicationOptions> ReplicationOptionsOf(const v1::SubscribeRequest& request) {
  if (!v1::Encoding_IsValid(request.encoding())) {
    return InvalidArgument("INVALID_ENCODING",
                           "encoding is %d; give ENCODING_PLAIN, ENCODING_COMPACT or "
                           "ENCODING_PREDICTED",
                           request.encoding());
  }
  const auto asks_for = [&](int feature) {
    return std::ranges::count(request.features(), feature) > 0;
  };
  ReplicationOptions options{.posed_joints = request.posed_joints(),
                             .partial_changes = asks_for(v1::FEATURE_PARTIAL_CHANGES),
                             .quiet_ticks = asks_for(v1::FEATURE_QUIET_TICKS),
                             .extended_controllers = asks_for(v1::FEATURE_EXTENDED_CONTROLLERS)};
  if (request.encoding() != v1::ENCODING_UNSPECIFIED) options.encoding = request.encoding();
  if (request.has_markers()) options.markers = request.markers();
  return options;
}

absl::StatusOr<std::chrono::nanoseconds> HeartbeatPeriodOf(const v1::SubscribeRequest& request) {
  const double seconds = request.heartbeat_seconds();
  const bool valid = seconds == 0 || (seconds >= 0.01 && seconds <= 3600);
  if (!valid) {
    return InvalidArgument("INVALID_NUMBER", "heartbeatSeconds is %s; give 0, or from 0.01 to 3600",
                           NumberText(seconds));
  }
  return std::chrono::round<std::chrono::nanoseconds>(std::chrono::duration<double>(seconds));
}

absl::StatusOr<Session::Identity> NewIdentity(const v1::SubscribeRequest& request,
                                              const std::optional<Player>& player) {
  Session::Identity identity{.secret = RandomHex(16), .avatar = request.avatar().name()};
  if (player) {
    if (!request.has_avatar()) {
      return PermissionDenied(
          "AVATAR_REQUIRED",
          "a player sees only what is near its avatar; give avatar, even if empty");
    }
    identity.secret.insert(0, player->secret_prefix);
    identity.avatar = player->avatar;
    // As with a subject, the name keeps a second session of the token from having an avatar too.
    if (identity.avatar.empty() && player->rules) {
      identity.avatar = "avatar-" + Fingerprint(player->rules->token_id()).substr(0, 12);
    }
  }
  if (request.has_avatar() && identity.avatar.empty()) identity.avatar = "avatar-" + RandomHex(6);
  return identity;
}

absl::StatusOr<Command> AvatarSpawnOf(const v1::Spawn& message, const std::string& name) {
  ORRERY_ASSIGN_OR_RETURN(Spawn spawn, wire::FromProto(message));
  if (spawn.if_exists != IfExists::kFail) {
    return InvalidArgument("INVALID_AVATAR",
                           "ifExists must be left out: an avatar ends with its session, so it "
                           "cannot take over an entity");
  }
  spawn.name = name;
  spawn.transient = true;
  return Command(std::move(spawn));
}

absl::StatusOr<View> ViewOf(const v1::View& message, const World& world, const std::string& avatar,
                            bool of_player) {
  ORRERY_ASSIGN_OR_RETURN(View view, wire::FromProto(message, avatar));
  if (!view.follow.empty() && view.follow != avatar && !of_player) {
    ORRERY_RETURN_IF_ERROR(Within("view.follow", world.entities().Find(view.follow).status()));
  }
  return view;
}

}  // namespace orrery::server
