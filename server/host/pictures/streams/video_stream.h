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
class VideoStream final : public Stream {
 public:
  VideoStream(WorldHost& host, std::shared_ptr<RenderQueue> queue, StreamOptions options);

 private:
  struct FrameJob {
    Clock::time_point start;
    bool key_frame = false;
    bool repeat = false;
  };

  void AddViewer(std::shared_ptr<Writer> writer, const PictureSpec& spec) override;
  void RemoveViewer(const Writer* writer) override;
  void OnReady(Lock lock, const Writer* writer) override;
  void StartFrameIfDue(Lock lock) override;

  // These run on a render thread.
  RenderQueue::Progress MakeFrame(FrameJob& job, const RenderBackend& backend,
                                  const std::stop_token& stop);
  void OnDrawn(const FrameJob& job);
  void OnEncoded(const FrameJob& job, const std::optional<v1::Picture>& unit);
  void OnFailed(const absl::Status& why);

  void Deliver(Lock lock);
  Clock::time_point NextStart() const;  // It needs the lock to be held.

  PanoramaFinder panoramas_;              // For the frame being drawn.
  std::unique_ptr<LiveEncoder> encoder_;  // The first frame sets it.
  // A frame holds this from when it is drawn until it is delivered, which keeps frames in order.
  std::mutex encoding_mutex_;
  VideoTimeline timeline_;
  v1::Picture description_;  // Of the picture that the encoder has.
  std::string codec_;

  // The stream's lock, which is taken after encoding_mutex_, guards these.
  VideoViewers viewers_;
  bool drawing_ = false;                             // A frame has started, and is not drawn yet.
  bool repeating_ = false;                           // The last frame was a repeat.
  std::optional<Clock::time_point> last_key_frame_;  // When it was drawn.
};

}  // namespace orrery::server
