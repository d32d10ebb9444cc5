#pragma once

#include <absl/status/status.h>
#include <absl/time/time.h>

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "server/access/model_patterns.h"

namespace orrery::server {

// A signed URL has no role.
enum class Role : uint8_t { kNone, kPlayer, kViewer, kAdmin };

std::string_view NameOf(Role role);
// "admin", "viewer" or "player", in any case.
std::optional<Role> RoleNamed(std::string_view name);

// What a caller's credentials entitle it to. By default, nothing.
struct Grant {
  bool is_player() const { return role == Role::kPlayer; }
  bool Covers(std::string_view name) const { return world.empty() || world == name; }

  // What the secrets of a player's sessions start with. It is the same for all of one subject's
  // tokens, so a session's owner can be checked without asking its world.
  std::string SessionPrefix() const;

  bool operator==(const Grant&) const = default;

  Role role = Role::kNone;
  std::string world;  // Empty: all.
  std::string subject;
  std::vector<std::string> audiences;
  ModelPatterns models;
  std::string picture;  // Of a signed URL: the PictureFingerprint of the one call that it allows.
  absl::Time expiry = absl::InfiniteFuture();
  // Of a player that has rules: a PlayerRules message in JSON, and the token's `jti`. That tells it
  // from the subject's other tokens, also on a pod to which a call is forwarded.
  std::string rules;
  std::string jti;

  // Authority::Identify sets these two. They are not claims, so they do not reach other pods.
  std::string token_id;     // Tells tokens apart without revealing them. Empty without a token.
  std::stop_token revoked;  // Stopped when the token leaves the token file.
};

// The name by which callers are told apart, for fair turns and for limits: the token's subject; or
// else the token; or else the client's `address`, as for a signed URL.
std::string CallerName(const Grant& grant, std::string_view address);

bool IsPlayersSession(std::string_view secret);

// The error for a grant whose time is up.
absl::Status Expired(const Grant& grant);
// The error for a grant whose token has been revoked.
absl::Status Revoked();

}  // namespace orrery::server
