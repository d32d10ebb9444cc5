#include "server/host/pictures/streams/video_stream.h"

#include <algorithm>
#include <utility>

#include "server/host/pictures/queue/picture_job.h"
#include "server/host/pictures/spec/video_spec.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr Seconds kKeyFrameInterval(render::kKeyFrameSeconds);
// Newcomers share key frames, so that many of them cannot fill the video with those.
constexpr std::chrono::milliseconds kShortestKeyFrameInterval(250);

}  // namespace

VideoStream::VideoStream(WorldHost& host, std::shared_ptr<RenderQueue> queue, StreamOptions options)
    : Stream(host, std::move(queue), std::move(options)),
      timeline_(period()),
      viewers_(VideoSettingsOf(this->options().spec.file)) {}

void VideoStream::AddViewer(std::shared_ptr<Writer> writer, const PictureSpec& spec) {
  viewers_.Add(std::move(writer), spec);
}

void VideoStream::RemoveViewer(const Writer* writer) { viewers_.Remove(writer); }

void VideoStream::OnReady(Lock lock, const Writer* writer) {
  viewers_.SetReady(writer);
  Deliver(std::move(lock));
}

RenderQueue::Progress VideoStream::MakeFrame(FrameJob& job, const RenderBackend& backend,
                                             const std::stop_token& stop) {
  if (!encoder_ && backend.workers != nullptr) {
    encoder_ = backend.workers->StartLiveVideo(options().spec.file);
  } else if (!encoder_) {
    ORRERY_ASSIGN_OR_RETURN(encoder_, LiveEncoder::Create(options().spec.file));
  }
  std::optional<FrameContent> content;
  if (!job.repeat) {
    ORRERY_ASSIGN_OR_RETURN(content, options().source->ContentOf(0, stop));
    ORRERY_RETURN_IF_ERROR(panoramas_.Complete(*content, *backend.environments));
  }
  const LiveEncoder::Frame frame = {content ? &*content : nullptr, job.key_frame};
  ORRERY_RETURN_IF_ERROR(encoder_->Start(frame, backend.renderer, stop));

  const std::lock_guard turn(encoding_mutex_);
  ORRERY_ASSIGN_OR_RETURN(const std::optional<v1::Picture> drawn,
                          encoder_->AwaitDrawn(frame, stop));
  if (!drawn) {
    // The queue runs the job again, and another worker gets it.
    job.repeat = false;
    return std::nullopt;
  }
  if (content) description_ = DescribeFrame(*content, *drawn);
  OnDrawn(job);
  ORRERY_ASSIGN_OR_RETURN(std::optional<v1::Picture> unit, encoder_->Encode(stop));
  OnEncoded(job, unit);
  return std::move(unit).value_or(v1::Picture());
}

void VideoStream::OnDrawn(const FrameJob& job) {
  Lock lock = TakeLock();
  drawing_ = false;
  if (job.key_frame) last_key_frame_ = Clock::now();
  if (!job.repeat) staleness().OnDrawn(description_);
  StartFrameIfDue(std::move(lock));
}

void VideoStream::OnEncoded(const FrameJob& job, const std::optional<v1::Picture>& unit) {
  Lock lock = TakeLock();
  if (!unit) {
    staleness().OnFrameLost();
    return StartFrameIfDue(std::move(lock));
  }
  if (unit->key_frame()) codec_ = unit->codec();
  v1::Picture picture = description_;
  picture.set_data(unit->data());
  picture.set_key_frame(unit->key_frame());
  picture.set_codec(codec_);
  picture.set_width(options().spec.file.width);
  picture.set_height(options().spec.file.height);
  picture.set_frames(1);
  viewers_.AddFrame(std::move(picture), timeline_.PeriodsUntil(job.start));
  Deliver(std::move(lock));
}

void VideoStream::OnFailed(const absl::Status& why) {
  Lock lock = TakeLock();
  drawing_ = false;
  OnFrameFailed(std::move(lock), why, last_key_frame_.has_value());
}

void VideoStream::Deliver(Lock lock) {
  std::vector<VideoViewers::Delivery> deliveries = viewers_.TakeDeliveries();
  lock.unlock();
  for (auto& [writer, picture] : deliveries) {
    if (picture.ok()) {
      writer->Send(*std::move(picture));
    } else {
      writer->Close(picture.status());
    }
  }
  StartFrameIfDue(TakeLock());
}

void VideoStream::StartFrameIfDue(Lock lock) {
  if (drawing_ || !viewers_.WantFrames()) return;
  const Clock::time_point now = Clock::now();
  if (const Clock::time_point start = NextStart(); now < start) {
    return SetTimer(std::move(lock), start);
  }
  const Seconds key_frame_interval = viewers_.WantKeyFrame()
                                         ? Seconds(kShortestKeyFrameInterval)
                                         : kKeyFrameInterval - Seconds(period());
  const FrameJob job = {
      .start = now,
      .key_frame = !last_key_frame_ || now - *last_key_frame_ >= key_frame_interval,
      .repeat = !staleness().stale()};
  drawing_ = true;
  repeating_ = job.repeat;
  StartFrame(
      std::move(lock),
      [this, job = job](const RenderBackend& backend, const std::stop_token& stop) mutable {
        return MakeFrame(job, backend, stop);
      },
      [this](const absl::StatusOr<v1::Picture>& unit) {
        if (!unit.ok()) OnFailed(unit.status());
      });
}

Stream::Clock::time_point VideoStream::NextStart() const {
  // A tick may be about to come, so the world counts as still only after another period.
  Clock::time_point start = staleness().stale() || repeating_ ? due() : due() + period();
  // However low the rate, a newcomer gets the next frame early, but not the one after it.
  if (last_key_frame_ && viewers_.WantKeyFrame()) {
    start =
        std::min(start, std::max(*last_key_frame_ + kShortestKeyFrameInterval, due() - period()));
  }
  return std::max(start, retry_at());
}

}  // namespace orrery::server
