#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "orrery/v1/render.pb.h"
#include "server/host/common/stream_writer.h"
#include "server/host/pictures/frames/frame_content.h"
#include "server/host/pictures/spec/picture_spec.h"
#include "server/host/worlds/world_host.h"

namespace orrery::server {

class RenderQueue;

// One camera on a world, drawn once for all its viewers. It keeps one frame, the latest, and draws
// the next when the world has changed, the frame is due and some viewer could take it. It ends with
// its last viewer. Any thread may call anything, unless a method says otherwise.
class FrameStream final : public WorldWatcher, public std::enable_shared_from_this<FrameStream> {
 public:
  struct Options {
    PictureSpec spec;  // With its fps.
    std::shared_ptr<FrameSource> source;
    bool of_session = false;     // Its pictures can change while the world's revision does not.
    std::optional<double> pace;  // If it replays the history.
    std::string lane;            // In the render queue.
  };

  FrameStream(WorldHost& host, std::shared_ptr<RenderQueue> queue, Options options);

  // On the world's strand. False if the stream has ended.
  bool Join(WorldHost& host, const std::shared_ptr<StreamWriter<v1::Picture>>& writer,
            uint64_t max_bytes);

  // Closes every viewer's writer.
  void End(const absl::Status& why);

  // 0 once it has ended.
  size_t viewer_count() const;

  void OnWorldChanged(WorldHost& host) override;
  void OnWorldClosed(const absl::Status& why) override { End(why); }

 private:
  using Clock = std::chrono::steady_clock;

  struct Viewer {
    std::shared_ptr<StreamWriter<v1::Picture>> writer;
    uint64_t max_bytes = 0;
    uint64_t last_frame = 0;  // The number of the last one that it was sent.
    bool ready = false;
  };

  void OnReady(const StreamWriter<v1::Picture>* writer);
  void OnGone(const StreamWriter<v1::Picture>* writer);
  void OnDrawn(absl::StatusOr<v1::Picture> picture);
  void OnFailed(const absl::Status& why);
  void OnDue();

  // These take the held lock, and release it before they call outside.
  void Deliver(std::unique_lock<std::mutex> lock);
  void DrawIfWanted(std::unique_lock<std::mutex> lock);
  void End(std::unique_lock<std::mutex> lock, const absl::Status& why);

  void NoteRevision(uint64_t revision);
  bool IsStale() const;

  const std::weak_ptr<WorldHost> host_;
  const std::shared_ptr<RenderQueue> queue_;
  const Options options_;
  const Clock::duration period_;
  std::stop_source cancel_;  // For the frame being drawn.

  mutable std::mutex mutex_;
  std::vector<Viewer> viewers_;
  std::shared_ptr<const v1::Picture> latest_;
  uint64_t frames_ = 0;      // How many have been drawn.
  uint64_t revision_ = 0;    // The world's, when last heard of.
  bool maybe_stale_ = true;  // The latest frame may be stale, whatever its revision.
  bool busy_ = false;        // A frame is being drawn, or a timer waits for one to be due.
  bool ended_ = false;
  Clock::time_point due_;
};

}  // namespace orrery::server
