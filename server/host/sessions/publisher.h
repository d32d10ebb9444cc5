#pragma once

#include <absl/functional/any_invocable.h>

#include <atomic>
#include <memory>
#include <span>

#include "server/host/replication/shared_update_cache.h"
#include "server/host/sessions/session.h"

namespace orrery::server {

class WorldHost;

// Decides when a world's sessions are sent updates. A running world sends them after each tick. A
// paused one has no next tick, so another round is requested for as long as any session is owed
// one. It belongs to the world's strand.
class Publisher {
 public:
  explicit Publisher(WorldHost& host) : host_(host) {}

  // `sessions` are all that follow the world's present.
  void Publish(std::span<Session* const> sessions);
  // Sends a new stream its first update without waiting for a tick, which may be far off.
  void PublishFirst(Session& session);
  // Call it when `session` has become able to take an update.
  void PublishSoonIfOwed(const Session& session);

  // What a stream calls, on any thread, when it can take another update.
  absl::AnyInvocable<void()> ReadyListener() const;

 private:
  // Callbacks share these, and may outlive the publisher.
  struct Flags {
    // Set while the world is paused and an update is owed. At other times, waking the strand for a
    // stream that has become ready would waste a task for each client and tick.
    std::atomic<bool> wake_when_ready = false;
    bool retry_scheduled = false;
  };

  PublishContext Now() const;
  void PublishAgainIfOwed(const PublishContext& context, std::span<Session* const> sessions);

  WorldHost& host_;
  SharedUpdateCache cache_;
  const std::shared_ptr<Flags> flags_ = std::make_shared<Flags>();
};

}  // namespace orrery::server
