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

VideoStream::VideoStream(WorldHost& host, std::shared_ptr<RenderQueue> queue, Options options)
    : host_(host.weak_from_this()),
      queue_(std::move(queue)),
      options_(std::move(options)),
      period_(PeriodOf(options_)),
      timeline_(period_),
      viewers_(VideoSettingsOf(options_.spec.file)),
      staleness_(options_) {}

bool VideoStream::Join(WorldHost& host, const std::shared_ptr<Writer>& writer,
                       const PictureSpec& spec) {
  {
    const std::lock_guard lock(mutex_);
    if (ended_) return false;
    viewers_.Add(writer, spec);
    staleness_.OnJoined(host.world().revision());
  }
  const auto self = shared_from_this();
  writer->Listen({.ready = [self, key = writer.get()] { self->OnReady(key); },
                  .gone = [self, key = writer.get()] { self->OnGone(key); }});
  OnReady(writer.get());
  return true;
}

void VideoStream::End(const absl::Status& why) { End(std::unique_lock(mutex_), why); }

size_t VideoStream::viewer_count() const {
  const std::lock_guard lock(mutex_);
  return viewers_.size();
}

void VideoStream::OnWorldChanged(WorldHost& host) {
  std::unique_lock lock(mutex_);
  staleness_.OnWorldChanged(host.world().revision());
  StartFrameIfDue(std::move(lock));
}

void VideoStream::OnReady(const Writer* writer) {
  std::unique_lock lock(mutex_);
  viewers_.SetReady(writer);
  Deliver(std::move(lock));
}

void VideoStream::OnGone(const Writer* writer) {
  std::unique_lock lock(mutex_);
  viewers_.Remove(writer);
  if (viewers_.size() == 0) End(std::move(lock), absl::CancelledError());
}

void VideoStream::OnTimer(Clock::time_point time) {
  std::unique_lock lock(mutex_);
  if (timer_ == time) timer_.reset();
  StartFrameIfDue(std::move(lock));
}

RenderQueue::Progress VideoStream::MakeFrame(FrameJob& job, const RenderBackend& backend,
                                             const std::stop_token& stop) {
  if (!encoder_ && backend.workers != nullptr) {
    encoder_ = backend.workers->StartLiveVideo(options_.spec.file);
  } else if (!encoder_) {
    ORRERY_ASSIGN_OR_RETURN(encoder_, LiveEncoder::Create(options_.spec.file));
  }
  std::optional<FrameContent> content;
  if (!job.repeat) {
    ORRERY_ASSIGN_OR_RETURN(content, options_.source->ContentOf(0, stop));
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
  std::unique_lock lock(mutex_);
  drawing_ = false;
  if (job.key_frame) last_key_frame_ = Clock::now();
  if (!job.repeat) staleness_.OnDrawn(description_);
  StartFrameIfDue(std::move(lock));
}

void VideoStream::OnEncoded(const FrameJob& job, const std::optional<v1::Picture>& unit) {
  std::unique_lock lock(mutex_);
  if (!unit) {
    staleness_.OnFrameLost();
    return StartFrameIfDue(std::move(lock));
  }
  if (unit->key_frame()) codec_ = unit->codec();
  v1::Picture picture = description_;
  picture.set_data(unit->data());
  picture.set_key_frame(unit->key_frame());
  picture.set_codec(codec_);
  picture.set_width(options_.spec.file.width);
  picture.set_height(options_.spec.file.height);
  picture.set_frames(1);
  viewers_.AddFrame(std::move(picture), timeline_.PeriodsUntil(job.start));
  Deliver(std::move(lock));
}

void VideoStream::OnFailed(const absl::Status& why) {
  std::unique_lock lock(mutex_);
  if (!last_key_frame_ || !IsTransient(why)) return End(std::move(lock), why);
  drawing_ = false;
  staleness_.OnFrameLost();
  retry_at_ = Clock::now() + kRetryAfter;
  StartFrameIfDue(std::move(lock));
}

void VideoStream::Deliver(std::unique_lock<std::mutex> lock) {
  std::vector<VideoViewers::Delivery> deliveries = viewers_.TakeDeliveries();
  lock.unlock();
  for (auto& [writer, picture] : deliveries) {
    if (picture.ok()) {
      writer->Send(*std::move(picture));
    } else {
      writer->Close(picture.status());
    }
  }
  StartFrameIfDue(std::unique_lock(mutex_));
}

void VideoStream::StartFrameIfDue(std::unique_lock<std::mutex> lock) {
  if (drawing_ || !viewers_.WantFrames()) return;
  const Clock::time_point now = Clock::now();
  if (const Clock::time_point start = NextStart(); now < start) {
    return SetTimer(std::move(lock), start);
  }
  const Seconds key_frame_interval = viewers_.WantKeyFrame() ? Seconds(kShortestKeyFrameInterval)
                                                             : kKeyFrameInterval - Seconds(period_);
  const FrameJob job = {
      .start = now,
      .key_frame = !last_key_frame_ || now - *last_key_frame_ >= key_frame_interval,
      .repeat = !staleness_.stale()};
  drawing_ = true;
  repeating_ = job.repeat;
  due_ = NextDue(due_, now, period_);
  staleness_.OnDrawStarted();
  lock.unlock();

  const auto self = shared_from_this();
  queue_->Submit(
      "stream", {.address = options_.lane, .stop = cancel_.get_token()},
      [self, job = job](const RenderBackend& backend, const std::stop_token& stop) mutable {
        return self->MakeFrame(job, backend, stop);
      },
      [self](const absl::StatusOr<v1::Picture>& unit) {
        if (!unit.ok()) self->OnFailed(unit.status());
      });
}

Stream::Clock::time_point VideoStream::NextStart() const {
  // A tick may be about to come, so the world counts as still only after another period.
  Clock::time_point start = staleness_.stale() || repeating_ ? due_ : due_ + period_;
  // However low the rate, a newcomer gets the next frame early, but not the one after it.
  if (last_key_frame_ && viewers_.WantKeyFrame()) {
    start = std::min(start, std::max(*last_key_frame_ + kShortestKeyFrameInterval, due_ - period_));
  }
  return std::max(start, retry_at_);
}

void VideoStream::SetTimer(std::unique_lock<std::mutex> lock, Clock::time_point time) {
  if (timer_ && *timer_ <= time) return;
  timer_ = time;
  lock.unlock();
  if (const std::shared_ptr<WorldHost> host = host_.lock()) {
    host->PostAfter(time - Clock::now(), [weak = weak_from_this(), time] {
      if (const std::shared_ptr<VideoStream> stream = weak.lock()) stream->OnTimer(time);
    });
  }
}

void VideoStream::End(std::unique_lock<std::mutex> lock, const absl::Status& why) {
  if (std::exchange(ended_, true)) return;
  const std::vector<std::shared_ptr<Writer>> writers = viewers_.RemoveAll();
  lock.unlock();
  const auto self = shared_from_this();
  cancel_.request_stop();
  for (const std::shared_ptr<Writer>& writer : writers) writer->Close(why);
  if (const std::shared_ptr<WorldHost> host = host_.lock()) {
    host->Post([host, self] { host->Unwatch(self.get()); });
  }
}

}  // namespace orrery::server
