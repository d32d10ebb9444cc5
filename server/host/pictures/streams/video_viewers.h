#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "orrery/v1/render.pb.h"
#include "render/encode/video/mp4.h"
#include "server/host/common/stream_writer.h"
#include "server/host/pictures/spec/picture_spec.h"

namespace orrery::server {

// Which frames of a live video each viewer gets. A frame depends on all those since the last key
// frame, so a viewer starts at one, and one that falls behind skips to the next. Each viewer has a
// timeline of its own, without gaps. It is not thread-safe, and never calls a writer.
class VideoViewers {
 public:
  using Writer = StreamWriter<v1::Picture>;

  struct Delivery {
    std::shared_ptr<Writer> writer;
    absl::StatusOr<v1::Picture> picture;  // An error ends the viewer's stream.
  };

  explicit VideoViewers(const render::VideoSettings& video);

  void Add(std::shared_ptr<Writer> writer, const PictureSpec& spec);
  void Remove(const Writer* writer);
  // The writer can take another frame.
  void SetReady(const Writer* writer);

  // `picture` has an access unit, which lasts for so many of the video's frame periods.
  void AddFrame(v1::Picture picture, int periods);
  // The next frame of each viewer that is ready for one.
  std::vector<Delivery> TakeDeliveries();

  // False while every viewer has stopped reading.
  bool WantFrames() const;
  // Whether to make a key frame soon. A viewer that fell behind waits for a regular one, because
  // key frames cost the others quality, unless there are no others.
  bool WantKeyFrame() const;

 private:
  enum class State : uint8_t { kNew, kPlaying, kSkipping };

  struct Frame {
    v1::Picture picture;
    int periods = 1;
  };

  struct Viewer {
    std::shared_ptr<Writer> writer;
    uint64_t max_bytes = 0;
    std::optional<render::Mp4Fragments> mp4;
    State state = State::kNew;
    bool ready = false;
    std::deque<std::shared_ptr<const Frame>> backlog;
    int64_t periods_sent = 0;
  };

  absl::StatusOr<v1::Picture> TakeNext(Viewer& viewer) const;

  const render::VideoSettings video_;
  const size_t max_backlog_;
  std::vector<Viewer> viewers_;
};

}  // namespace orrery::server
