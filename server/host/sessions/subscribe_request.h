// Checks the parts of a SubscribeRequest, and converts them to what a Session takes.

#pragma once

#include <absl/status/statusor.h>

#include <chrono>
#include <optional>
#include <string>

#include "orrery/v1/session.pb.h"
#include "server/host/sessions/session.h"
#include "server/host/sessions/sessions.h"

namespace orrery::server {

// Features that this server does not know are ignored, so that a newer client can ask for all of
// its own.
absl::StatusOr<ReplicationOptions> ReplicationOptionsOf(const v1::SubscribeRequest& request);

// Zero if the request asks for no heartbeat.
absl::StatusOr<std::chrono::nanoseconds> HeartbeatPeriodOf(const v1::SubscribeRequest& request);

// A fresh secret, and the avatar's name if there is to be an avatar.
absl::StatusOr<Session::Identity> NewIdentity(const v1::SubscribeRequest& request,
                                              const std::optional<Player>& player);

absl::StatusOr<Command> AvatarSpawnOf(const v1::Spawn& message, const std::string& name);

// What the view follows has to exist, unless it is a player's: the error would tell a player which
// entities exist outside its view.
absl::StatusOr<View> ViewOf(const v1::View& message, const World& world, const std::string& avatar,
                            bool of_player);

}  // namespace orrery::server
