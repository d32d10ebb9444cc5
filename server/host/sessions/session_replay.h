#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <memory>

#include "server/host/replication/shared_update_cache.h"
#include "server/host/sessions/session.h"
#include "sim/history/event_player.h"
#include "sim/history/past_world.h"
#include "sim/history/replay_clock.h"

namespace orrery::server {

class WorldHost;

// Plays a world's history to one stream of a session, from one moment on. It keeps a PastWorld of
// what is near the view, which the session follows as it would the world itself. It has a timer of
// its own, because the world may be paused. It belongs to the world's strand.
class SessionReplay : public std::enable_shared_from_this<SessionReplay> {
 public:
  // The references outlive it. `max_entities` is --max-replay-entities.
  SessionReplay(WorldHost& host, Session& session, ReplayClock& clock, size_t max_entities);

  // Starts the session's stream again from nothing, and sends the first update if it can. From
  // then on, an error closes the stream.
  void Start();

 private:
  void PlayPeriodically();
  absl::Status Play();
  void DropWhatHasLeft();
  absl::Status LoadView();
  void PlayEvents();
  bool WasPermitted(const Event& event) const;

  WorldHost& host_;
  Session& session_;
  ReplayClock& clock_;
  const size_t max_entities_;
  PastWorld past_;
  EventPlayer events_;
  SharedUpdateCache cache_;
  Moment announced_;    // The last that the session's picture streams have been woken for.
  size_t drop_at_ = 0;  // How many entities the past world may hold before some are dropped.
};

}  // namespace orrery::server
