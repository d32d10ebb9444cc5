#include "server/host/pictures/streams/staleness.h"

#include <utility>

namespace orrery::server {

Staleness::Staleness(const StreamOptions& options)
    : of_session_(options.of_session),
      pace_(options.pace),
      orbits_(options.spec.orbit_degrees_per_second != 0) {}

// A picture of a replay, or of a session that may be replaying, has an earlier revision anyway.
bool Staleness::stale() const {
  if (maybe_stale_ || !drawn_time_ || orbits_) return true;
  return !of_session_ && !pace_ && drawn_revision_ < revision_;
}

void Staleness::OnJoined(uint64_t revision) {
  const bool changed = std::exchange(revision_, revision) != revision;
  maybe_stale_ |= changed && (of_session_ || pace_ > 0.0);
}

void Staleness::OnWorldChanged(uint64_t revision) {
  OnJoined(revision);
  maybe_stale_ |= of_session_;
}

void Staleness::OnDrawn(const v1::Picture& picture) {
  // A replay moves by itself, until it has caught up with the world.
  if (pace_ > 0.0) maybe_stale_ |= drawn_time_ != picture.time();
  drawn_time_ = picture.time();
  drawn_revision_ = picture.revision();
}

}  // namespace orrery::server
