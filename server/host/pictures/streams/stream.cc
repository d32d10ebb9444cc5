#include "server/host/pictures/streams/stream.h"

#include <utility>

#include "sim/base/error.h"

namespace orrery::server {

// A replay at the very start of the history can lose its moment while a frame is being loaded.
bool Stream::IsTransient(const absl::Status& failure) {
  const std::string reason = ReasonOf(failure);
  return absl::IsResourceExhausted(failure) || reason == "RENDER_CONTEXT_LOST" ||
         reason == "WORLD_BUSY" || reason == "OUT_OF_HISTORY";
}

Stream::Clock::duration Stream::PeriodOf(const Options& options) {
  return std::chrono::duration_cast<Clock::duration>(
      std::chrono::duration<double>(1 / *options.spec.fps));
}

// A frame that had to wait for a tick does not slow the rate, and a long gap is not made up for.
Stream::Clock::time_point Stream::NextDue(Clock::time_point due, Clock::time_point now,
                                          Clock::duration period) {
  return now - due < period ? due + period : now + period;
}

Staleness::Staleness(const Stream::Options& options)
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
