// The `rules` of a player's token.

#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <span>
#include <string>

#include "orrery/v1/access.pb.h"
#include "server/access/grant.h"
#include "sim/world/commands/command.h"

namespace orrery::server {

// Checks all that does not depend on a world.
absl::Status CheckRules(const v1::PlayerRules& rules);

class PlayerRules {
 public:
  // `grant` has rules. A backend may have signed it, so they are checked here again.
  static absl::StatusOr<PlayerRules> Of(const Grant& grant);

  // Infinite if there is no limit.
  double max_speed() const;
  bool has_avatar() const { return rules_.has_avatar(); }
  const std::string& token_id() const { return token_id_; }
  absl::Time expiry() const { return expiry_; }

  // The token's own avatar. If it has none, then `wanted` without what could move it or its joints.
  v1::Spawn AvatarFor(const v1::Spawn& wanted) const;

  // Checks that the token lists each of the commands.
  absl::Status CheckCommands(std::span<const Command> commands) const;

 private:
  v1::PlayerRules rules_;
  std::string token_id_;
  absl::Time expiry_;
};

}  // namespace orrery::server
