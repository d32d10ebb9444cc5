#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "server/access/rate_limiter.h"
#include "server/host/sessions/departures.h"
#include "server/host/sessions/session_record.h"
#include "server/host/sessions/sessions.h"

namespace orrery::server {

// The avatars of one world's sessions: their spawning, their commands and their removal, under the
// rules and limits of players. It belongs to the world's strand.
class Avatars {
 public:
  // The references outlive it.
  Avatars(WorldHost& host, const SessionOptions& options) : host_(host), options_(options) {}

  absl::StatusOr<EntityId> Create(const v1::Spawn& message, const std::string& name,
                                  const std::optional<Player>& player);
  // Call it for each of a player's streams, because a session follows the rules of its latest
  // token. `rules` is null if that token has none.
  void SetRules(SessionRecord& record, std::shared_ptr<const PlayerRules> rules);
  // Checks a session's batch, cuts it to the session's rules, and applies it.
  absl::StatusOr<Receipt> Apply(SessionRecord& record, std::span<const Command> commands);
  // A steer lasts until the next one, which a disconnected client cannot send.
  void StopSteering(const SessionRecord& record);
  // Despawns the session's avatar, if it has one.
  void Remove(const SessionRecord& record);

 private:
  absl::Status CountMessages(const SessionRecord& record, size_t count);
  void ApplyOwn(const Command& command);

  WorldHost& host_;
  const SessionOptions& options_;
  Departures departures_;
  RateLimiter message_rates_{options_.max_message_rate};  // By the avatar's name.
};

}  // namespace orrery::server
