#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "server/host/pictures/queue/panorama_finder.h"
#include "server/host/pictures/queue/render_queue.h"
#include "server/host/pictures/streams/stream.h"
#include "server/host/pictures/streams/video_timeline.h"
#include "server/host/pictures/streams/video_viewers.h"

namespace orrery::server {

// A stream of live H.264, from one encoder. Each frame is a job in the render queue, and the next
// may start as soon as one is drawn, so one thread draws while another encodes. While the world
// stands still, the last picture is encoded again without drawing, because players need frames to
// keep coming.
class VideoStream final : public Stream, public std::enable_shared_from_this<VideoStream> {
 public:
  VideoStream(WorldHost& host, std::shared_ptr<RenderQueue> queue, Options options);

  bool Join(WorldHost& host, const std::shared_ptr<Writer>& writer,
            const PictureSpec& spec) override;
  void End(const absl::Status& why) override;
  size_t viewer_count() const override;
  void OnWorldChanged(WorldHost& host) override;

 private:
  struct FrameJob {
    Clock::time_point start;
    bool key_frame = false;
    bool repeat = false;
  };

  void OnReady(const Writer* writer);
  void OnGone(const Writer* writer);
  void OnTimer(Clock::time_point time);

  // These run on a render thread.
  RenderQueue::Progress MakeFrame(FrameJob& job, const RenderBackend& backend,
                                  const std::stop_token& stop);
  void OnDrawn(const FrameJob& job);
  void OnEncoded(const FrameJob& job, const std::optional<v1::Picture>& unit);
  void OnFailed(const absl::Status& why);

  // These take the held lock, and release it before they call outside.
  void Deliver(std::unique_lock<std::mutex> lock);
  void StartFrameIfDue(std::unique_lock<std::mutex> lock);
  void SetTimer(std::unique_lock<std::mutex> lock, Clock::time_point time);
  void End(std::unique_lock<std::mutex> lock, const absl::Status& why);

  Clock::time_point NextStart() const;

  const std::weak_ptr<WorldHost> host_;
  const std::shared_ptr<RenderQueue> queue_;
  const Options options_;
  const Clock::duration period_;
  std::stop_source cancel_;  // For the frames being made.

  PanoramaFinder panoramas_;              // For the frame being drawn.
  std::unique_ptr<LiveEncoder> encoder_;  // The first frame sets it.
  // A frame holds this from when it is drawn until it is delivered, which keeps frames in order.
  std::mutex encoding_mutex_;
  VideoTimeline timeline_;
  v1::Picture description_;  // Of the picture that the encoder has.
  std::string codec_;

  mutable std::mutex mutex_;  // Taken after encoding_mutex_.
  VideoViewers viewers_;
  Staleness staleness_;
  bool drawing_ = false;    // A frame has started, and is not drawn yet.
  bool repeating_ = false;  // The last frame was a repeat.
  bool ended_ = false;
  Clock::time_point due_;
  Clock::time_point retry_at_;
  std::optional<Clock::time_point> last_key_frame_;  // When it was drawn.
  std::optional<Clock::time_point> timer_;           // The earliest that is set.
};

}  // namespace orrery::server
