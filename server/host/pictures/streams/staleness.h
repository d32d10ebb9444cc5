#pragma once

#include <cstdint>
#include <optional>

#include "orrery/v1/render.pb.h"
#include "server/host/pictures/streams/stream_options.h"

namespace orrery::server {

// Whether a stream's latest frame is out of date. It is not thread-safe.
class Staleness {
 public:
  explicit Staleness(const StreamOptions& options);

  bool stale() const;
  uint64_t world_revision() const { return revision_; }

  // These take the world's revision.
  void OnJoined(uint64_t revision);
  void OnWorldChanged(uint64_t revision);

  void OnDrawStarted() { maybe_stale_ = false; }
  void OnDrawn(const v1::Picture& picture);
  void OnFrameLost() { maybe_stale_ = true; }

 private:
  const bool of_session_;
  const std::optional<double> pace_;
  const bool orbits_;

  uint64_t revision_ = 0;    // The world's, when last heard of.
  bool maybe_stale_ = true;  // The latest frame may be stale, whatever its revision.
  std::optional<double> drawn_time_;
  uint64_t drawn_revision_ = 0;
};

}  // namespace orrery::server
