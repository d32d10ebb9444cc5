#include "server/host/pictures/queue/live_encoder.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "render/encode/video/h264.h"
#include "server/host/pictures/queue/frame_assembler.h"
#include "server/host/pictures/spec/video_spec.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

class LocalLiveEncoder final : public LiveEncoder {
 public:
  explicit LocalLiveEncoder(render::H264Encoder encoder) : encoder_(std::move(encoder)) {}

  absl::Status Start(const Frame& frame, render::Renderer* renderer,
                     const std::stop_token& /*stop*/) override {
    if (frame.content == nullptr) return absl::OkStatus();
    frame.content->EvaluatePoses();
    ORRERY_ASSIGN_OR_RETURN(drawn_, renderer->Draw(frame.content->list));
    return absl::OkStatus();
  }

  absl::StatusOr<std::optional<v1::Picture>> AwaitDrawn(const Frame& frame,
                                                        const std::stop_token& /*stop*/) override {
    key_frame_ = frame.key_frame;
    to_encode_ = std::exchange(drawn_, std::nullopt);
    return to_encode_ ? CountsOf(*to_encode_) : v1::Picture();
  }

  absl::StatusOr<std::optional<v1::Picture>> Encode(const std::stop_token& /*stop*/) override {
    if (to_encode_) encoder_.SetPicture(*std::exchange(to_encode_, std::nullopt));
    FollowFrameRate();
    ORRERY_ASSIGN_OR_RETURN(render::AccessUnit unit, encoder_.Encode(key_frame_));
    v1::Picture picture;
    picture.set_data(std::move(unit.bytes));
    picture.set_key_frame(unit.key_frame);
    picture.set_codec(std::move(unit.codec));
    return picture;
  }

 private:
  using Clock = std::chrono::steady_clock;

  // A stream that is drawn more slowly than its fps would otherwise leave most of its bitrate
  // unused. Of the last two spans of frames the faster counts, so that one stall changes nothing.
  void FollowFrameRate() {
    constexpr int kSpanFrames = 8;
    if (frames_++ % kSpanFrames != 0) return;
    const Clock::time_point now = Clock::now();
    const std::chrono::duration<double> span = now - std::exchange(span_start_, now);
    const double seconds = frames_ > 1 ? span.count() / kSpanFrames : 0;
    encoder_.SetFrameSeconds(std::min(seconds, std::exchange(last_frame_seconds_, seconds)));
  }

  std::optional<render::Frame> drawn_;  // Start's.
  // These are Encode's.
  std::optional<render::Frame> to_encode_;
  bool key_frame_ = false;
  render::H264Encoder encoder_;
  int64_t frames_ = 0;
  Clock::time_point span_start_;
  double last_frame_seconds_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<LiveEncoder>> LiveEncoder::Create(const FileSpec& file) {
  ORRERY_ASSIGN_OR_RETURN(render::H264Encoder encoder,
                          render::H264Encoder::Create(VideoSettingsOf(file)));
  return std::make_unique<LocalLiveEncoder>(std::move(encoder));
}

}  // namespace orrery::server
