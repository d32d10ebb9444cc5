#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <vector>

#include "orrery/v1/render.pb.h"
#include "server/host/common/stream_writer.h"
#include "server/host/pictures/queue/render_queue.h"
#include "server/host/pictures/streams/staleness.h"
#include "server/host/pictures/streams/stream_options.h"
#include "server/host/worlds/world_host.h"

namespace orrery::server {

// One camera on a world, drawn once for all its viewers. It ends with its last viewer. Any thread
// may call anything, unless a method says otherwise. A subclass decides when to make a frame, and
// which viewers get it.
class Stream : public WorldWatcher, public std::enable_shared_from_this<Stream> {
 public:
  using Writer = StreamWriter<v1::Picture>;

  // On the world's strand. `spec` is the viewer's own. False if the stream has ended.
  bool Join(WorldHost& host, const std::shared_ptr<Writer>& writer, const PictureSpec& spec);

  // Closes every viewer's writer.
  void End(const absl::Status& why) { End(TakeLock(), why); }

  // 0 once it has ended.
  size_t viewer_count() const;

  void OnWorldChanged(WorldHost& host) final;
  void OnWorldClosed(const absl::Status& why) final { End(why); }

 protected:
  using Clock = std::chrono::steady_clock;

  // One mutex guards the whole stream. A function that takes its lock releases it before it calls
  // a writer, the world or the queue.
  using Lock = std::unique_lock<std::mutex>;

  Stream(WorldHost& host, std::shared_ptr<RenderQueue> queue, StreamOptions options);

  Lock TakeLock() const { return Lock(mutex_); }
  const StreamOptions& options() const { return options_; }
  Clock::duration period() const { return period_; }

  // These need the lock to be held.
  virtual void AddViewer(std::shared_ptr<Writer> writer, const PictureSpec& spec) = 0;
  virtual void RemoveViewer(const Writer* writer) = 0;
  Staleness& staleness() { return staleness_; }
  const Staleness& staleness() const { return staleness_; }
  Clock::time_point due() const { return due_; }  // When the rate allows the next frame.

  // The writer can take another frame.
  virtual void OnReady(Lock lock, const Writer* writer) = 0;

  // It is called whenever the world changes, and when a timer expires.
  virtual void StartFrameIfDue(Lock lock) = 0;

  // Calls StartFrameIfDue again at `time` or sooner.
  void SetTimer(Lock lock, Clock::time_point time);

  // Has the queue make a frame. The stream outlasts `step` and `reply`.
  void StartFrame(Lock lock, RenderQueue::Step step, PictureReply reply);

  // Ends the stream, unless it has had a frame and the next may well succeed.
  void OnFrameFailed(Lock lock, const absl::Status& why, bool has_had_frame);

  // When the stream may start a frame again after a failure.
  Clock::time_point retry_at() const { return retry_at_; }

 private:
  void OnGone(const Writer* writer);
  void OnTimer(Clock::time_point time);
  void End(Lock lock, const absl::Status& why);

  const std::weak_ptr<WorldHost> host_;
  const std::shared_ptr<RenderQueue> queue_;
  const StreamOptions options_;
  const Clock::duration period_;
  std::stop_source cancel_;  // For the frames being made.

  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<Writer>> writers_;
  Staleness staleness_;
  bool ended_ = false;
  Clock::time_point due_;
  Clock::time_point retry_at_;
  std::optional<Clock::time_point> timer_;  // The earliest that is set.
};

}  // namespace orrery::server
