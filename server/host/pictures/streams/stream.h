#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "orrery/v1/render.pb.h"
#include "server/host/common/stream_writer.h"
#include "server/host/pictures/frames/frame_content.h"
#include "server/host/pictures/spec/picture_spec.h"
#include "server/host/worlds/world_host.h"

namespace orrery::server {

// One camera on a world, drawn once for all its viewers. It ends with its last viewer. Any thread
// may call anything, unless a method says otherwise.
class Stream : public WorldWatcher {
 public:
  using Writer = StreamWriter<v1::Picture>;

  struct Options {
    PictureSpec spec;  // With its fps.
    std::shared_ptr<FrameSource> source;
    bool of_session = false;     // Its pictures can change while the world's revision does not.
    std::optional<double> pace;  // If it replays the history.
    std::string lane;            // In the render queue.
  };

  // On the world's strand. `spec` is the viewer's own. False if the stream has ended.
  virtual bool Join(WorldHost& host, const std::shared_ptr<Writer>& writer,
                    const PictureSpec& spec) = 0;

  // Closes every viewer's writer.
  virtual void End(const absl::Status& why) = 0;

  // 0 once it has ended.
  virtual size_t viewer_count() const = 0;

  void OnWorldClosed(const absl::Status& why) final { End(why); }

 protected:
  using Clock = std::chrono::steady_clock;

  // How long to wait after a transient failure.
  static constexpr std::chrono::milliseconds kRetryAfter{250};

  // Whether the next frame may well succeed.
  static bool IsTransient(const absl::Status& failure);

  static Clock::duration PeriodOf(const Options& options);
  // When the frame after one that starts `now` is due, if that one was `due` then.
  static Clock::time_point NextDue(Clock::time_point due, Clock::time_point now,
                                   Clock::duration period);
};

// Whether a stream's latest frame is out of date. It is not thread-safe.
class Staleness {
 public:
  explicit Staleness(const Stream::Options& options);

  bool stale() const;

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
