#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "server/host/pictures/streams/stream.h"

namespace orrery::server {

class RenderQueue;

// A stream of whole pictures. It keeps one frame, the latest, and draws the next when the world has
// changed, the frame is due and some viewer could take it.
class FrameStream final : public Stream, public std::enable_shared_from_this<FrameStream> {
 public:
  FrameStream(WorldHost& host, std::shared_ptr<RenderQueue> queue, Options options);

  bool Join(WorldHost& host, const std::shared_ptr<Writer>& writer,
            const PictureSpec& spec) override;
  void End(const absl::Status& why) override;
  size_t viewer_count() const override;
  void OnWorldChanged(WorldHost& host) override;

 private:
  struct Viewer {
    std::shared_ptr<Writer> writer;
    uint64_t max_bytes = 0;
    uint64_t last_frame = 0;  // The number of the last one that it was sent.
    bool ready = false;
  };

  void OnReady(const Writer* writer);
  void OnGone(const Writer* writer);
  void OnDrawn(absl::StatusOr<v1::Picture> picture);
  void OnFailed(const absl::Status& why);
  void OnDue();

  // These take the held lock, and release it before they call outside.
  void Deliver(std::unique_lock<std::mutex> lock);
  void DrawIfWanted(std::unique_lock<std::mutex> lock);
  void End(std::unique_lock<std::mutex> lock, const absl::Status& why);

  const std::weak_ptr<WorldHost> host_;
  const std::shared_ptr<RenderQueue> queue_;
  const Options options_;
  const Clock::duration period_;
  std::stop_source cancel_;  // For the frame being drawn.

  mutable std::mutex mutex_;
  std::vector<Viewer> viewers_;
  std::shared_ptr<const v1::Picture> latest_;
  uint64_t frames_ = 0;  // How many have been drawn.
  Staleness staleness_;
  bool busy_ = false;  // A frame is being drawn, or a timer waits for one to be due.
  bool ended_ = false;
  Clock::time_point due_;
};

}  // namespace orrery::server
