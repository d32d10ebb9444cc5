#include "server/host/pictures/streams/video_viewers.h"

#include <algorithm>
#include <string>
#include <utility>

#include "sim/base/error.h"

namespace orrery::server {
namespace {

// A viewer may fall this far behind, besides what its connection buffers, before it skips.
constexpr double kMaxBacklogSeconds = 0.5;
constexpr double kMinBacklogFrames = 2;

}  // namespace

VideoViewers::VideoViewers(const render::VideoSettings& video)
    : video_(video),
      max_backlog_(static_cast<size_t>(
          std::max(kMaxBacklogSeconds / video.frame_seconds, kMinBacklogFrames))) {}

void VideoViewers::Add(std::shared_ptr<Writer> writer, const PictureSpec& spec) {
  viewers_.push_back({.writer = std::move(writer), .max_bytes = spec.max_bytes});
  if (spec.fragmented_mp4) viewers_.back().mp4.emplace(video_);
}

void VideoViewers::Remove(const Writer* writer) {
  std::erase_if(viewers_, [&](const Viewer& viewer) { return viewer.writer.get() == writer; });
}

void VideoViewers::SetReady(const Writer* writer) {
  for (Viewer& viewer : viewers_) viewer.ready |= viewer.writer.get() == writer;
}

void VideoViewers::AddFrame(v1::Picture picture, int periods) {
  const auto frame = std::make_shared<const Frame>(Frame{std::move(picture), periods});
  for (Viewer& viewer : viewers_) {
    if (viewer.backlog.size() >= max_backlog_) {
      viewer.backlog.clear();
      viewer.state = State::kSkipping;
    }
    // A key frame would grow old in the backlog of a viewer that is still not reading.
    if (frame->picture.key_frame() && viewer.ready) viewer.state = State::kPlaying;
    if (viewer.state == State::kPlaying) viewer.backlog.push_back(frame);
  }
}

std::vector<VideoViewers::Delivery> VideoViewers::TakeDeliveries() {
  std::vector<Delivery> deliveries;
  for (Viewer& viewer : viewers_) {
    if (!viewer.ready || viewer.backlog.empty()) continue;
    viewer.ready = false;
    deliveries.push_back({viewer.writer, TakeNext(viewer)});
  }
  return deliveries;
}

bool VideoViewers::WantFrames() const {
  return std::ranges::any_of(viewers_, [](const Viewer& viewer) {
    return viewer.ready || viewer.state == State::kPlaying;
  });
}

bool VideoViewers::WantKeyFrame() const {
  const auto any_is = [&](State state) {
    return std::ranges::count(viewers_, state, &Viewer::state) > 0;
  };
  return any_is(State::kNew) || !any_is(State::kPlaying);
}

absl::StatusOr<v1::Picture> VideoViewers::TakeNext(Viewer& viewer) const {
  const std::shared_ptr<const Frame> frame = std::move(viewer.backlog.front());
  viewer.backlog.pop_front();
  v1::Picture picture = frame->picture;
  if (viewer.mp4) {
    picture.set_data(viewer.mp4->Next(picture.data(), picture.key_frame(), frame->periods));
  }
  picture.set_content_type(std::string(
      render::ContentTypeOf(viewer.mp4 ? render::Format::kMp4 : render::Format::kH264)));
  picture.set_presentation_seconds(viewer.periods_sent * video_.frame_seconds);
  picture.set_duration_seconds(frame->periods * video_.frame_seconds);
  viewer.periods_sent += frame->periods;
  ORRERY_RETURN_IF_ERROR(CheckBytes(picture.data().size(), viewer.max_bytes));
  return picture;
}

}  // namespace orrery::server
