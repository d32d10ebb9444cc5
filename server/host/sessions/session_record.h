#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "server/host/sessions/player_rules.h"
#include "server/host/sessions/session.h"
#include "server/host/sessions/session_replay.h"
#include "server/host/worlds/world_host.h"
#include "server/metrics/metrics.h"
#include "sim/rules/move_limiter.h"

namespace orrery::server {

// Where a session stands in the history. It outlasts a stream.
struct ReplayRecord {
  ReplayClock clock;
  std::shared_ptr<void> permit;           // Of --max-replays.
  std::shared_ptr<SessionReplay> stream;  // Null while the session is detached.
};

// A session, with what is needed to list it and to resume it.
struct SessionRecord {
  // This is more than an ApplyStream can leave unanswered.
  static constexpr size_t kMaxReceipts = 256;

  SessionRecord(uint64_t id, Session::Identity identity) : id(id), session(std::move(identity)) {}

  uint64_t id;
  Session session;
  v1::View view;  // As the client gave it.
  Receipts receipts{kMaxReceipts};
  bool resumable = false;
  uint64_t streams = 0;  // Numbers its streams, so that the end of an earlier one is ignored.
  std::shared_ptr<void> permit;  // Of its caller's quota.
  std::optional<ReplayRecord> replay;
  Counted counted{Metrics().sessions};
  // Only a player that has rules has these two.
  std::shared_ptr<const PlayerRules> rules;
  std::optional<MoveLimiter> limiter;
};

}  // namespace orrery::server
