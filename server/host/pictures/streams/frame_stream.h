#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "server/host/pictures/streams/stream.h"

namespace orrery::server {

// A stream of whole pictures. It keeps one frame, the latest, and draws the next when the world has
// changed, the frame is due and some viewer could take it.
//
// Much of a frame's work uses only one core. So when frames take longer than the rate allows, the
// next starts on another render thread about halfway through the one before.
class FrameStream final : public Stream {
 public:
  FrameStream(WorldHost& host, std::shared_ptr<RenderQueue> queue, StreamOptions options);

 private:
  class FrameJob;

  struct Viewer {
    std::shared_ptr<Writer> writer;
    uint64_t max_bytes = 0;
    uint64_t last_frame = 0;  // The number of the last one that it was sent.
    Clock::time_point sent_at;
    bool ready = false;
    bool keeps_up = false;  // It took its last frame quickly enough for overlapping ones.
  };

  void AddViewer(std::shared_ptr<Writer> writer, const PictureSpec& spec) override;
  void RemoveViewer(const Writer* writer) override;
  void OnReady(Lock lock, const Writer* writer) override;
  void StartFrameIfDue(Lock lock) override;

  // These run on a render thread.
  absl::StatusOr<FrameContent> CopyWorld(FrameJob& job, const std::stop_token& stop);
  void OnDrawn(const FrameJob& job, absl::StatusOr<v1::Picture> picture);

  void Deliver(Lock lock);

  // These need the lock to be held.
  bool MayOverlap() const;
  Clock::duration Stagger() const;

  std::mutex copying_mutex_;  // The source serves one frame at a time. It is taken before the lock.

  std::vector<Viewer> viewers_;
  std::shared_ptr<const v1::Picture> latest_;
  uint64_t latest_frame_ = 0;  // Frames are numbered from 1, as they are copied from the world.
  uint64_t copied_frames_ = 0;
  uint64_t copied_revision_ = 0;
  int drawing_ = 0;  // How many frames have started, and are not drawn yet.
  std::shared_ptr<const FrameJob> newest_job_;
  Clock::duration draw_time_{0};  // Of the last frame that was drawn.
};

}  // namespace orrery::server
