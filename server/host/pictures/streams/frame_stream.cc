#include "server/host/pictures/streams/frame_stream.h"

#include <algorithm>
#include <utility>

#include "server/host/pictures/queue/picture_job.h"
#include "server/host/pictures/queue/render_queue.h"

namespace orrery::server {

FrameStream::FrameStream(WorldHost& host, std::shared_ptr<RenderQueue> queue, Options options)
    : host_(host.weak_from_this()),
      queue_(std::move(queue)),
      options_(std::move(options)),
      period_(PeriodOf(options_)),
      staleness_(options_) {}

bool FrameStream::Join(WorldHost& host, const std::shared_ptr<Writer>& writer,
                       const PictureSpec& spec) {
  {
    const std::lock_guard lock(mutex_);
    if (ended_) return false;
    viewers_.push_back({writer, spec.max_bytes});
    staleness_.OnJoined(host.world().revision());
  }
  const auto self = shared_from_this();
  writer->Listen({.ready = [self, key = writer.get()] { self->OnReady(key); },
                  .gone = [self, key = writer.get()] { self->OnGone(key); }});
  OnReady(writer.get());
  return true;
}

void FrameStream::End(const absl::Status& why) { End(std::unique_lock(mutex_), why); }

size_t FrameStream::viewer_count() const {
  const std::lock_guard lock(mutex_);
  return viewers_.size();
}

void FrameStream::OnWorldChanged(WorldHost& host) {
  std::unique_lock lock(mutex_);
  staleness_.OnWorldChanged(host.world().revision());
  DrawIfWanted(std::move(lock));
}

void FrameStream::OnReady(const Writer* writer) {
  std::unique_lock lock(mutex_);
  for (Viewer& viewer : viewers_) viewer.ready |= viewer.writer.get() == writer;
  // If the latest frame is stale and the next is due, the viewer waits for the next.
  if (latest_ && (!staleness_.stale() || Clock::now() < due_)) return Deliver(std::move(lock));
  DrawIfWanted(std::move(lock));
}

void FrameStream::OnGone(const Writer* writer) {
  std::unique_lock lock(mutex_);
  std::erase_if(viewers_, [&](const Viewer& viewer) { return viewer.writer.get() == writer; });
  if (viewers_.empty()) End(std::move(lock), absl::CancelledError());
}

void FrameStream::OnDrawn(absl::StatusOr<v1::Picture> picture) {
  if (!picture.ok()) return OnFailed(picture.status());
  std::unique_lock lock(mutex_);
  busy_ = false;
  staleness_.OnDrawn(*picture);
  latest_ = std::make_shared<const v1::Picture>(*std::move(picture));
  ++frames_;
  Deliver(std::move(lock));
}

void FrameStream::OnFailed(const absl::Status& why) {
  std::unique_lock lock(mutex_);
  if (!latest_ || !IsTransient(why)) return End(std::move(lock), why);
  busy_ = false;
  staleness_.OnFrameLost();
  due_ = std::max(due_, Clock::now() + kRetryAfter);
  DrawIfWanted(std::move(lock));
}

void FrameStream::OnDue() {
  std::unique_lock lock(mutex_);
  busy_ = false;
  DrawIfWanted(std::move(lock));
}

void FrameStream::Deliver(std::unique_lock<std::mutex> lock) {
  const std::shared_ptr<const v1::Picture> picture = latest_;
  std::vector<Viewer> takers;
  for (Viewer& viewer : viewers_) {
    if (!viewer.ready || viewer.last_frame == frames_) continue;
    viewer.ready = false;
    viewer.last_frame = frames_;
    takers.push_back(viewer);
  }
  lock.unlock();
  for (const Viewer& viewer : takers) {
    if (const absl::Status fits = CheckBytes(picture->data().size(), viewer.max_bytes); fits.ok()) {
      viewer.writer->Send(*picture);
    } else {
      viewer.writer->Close(fits);
    }
  }
  DrawIfWanted(std::unique_lock(mutex_));
}

void FrameStream::DrawIfWanted(std::unique_lock<std::mutex> lock) {
  if (busy_ || !staleness_.stale() || std::ranges::none_of(viewers_, &Viewer::ready)) return;
  busy_ = true;
  const Clock::time_point now = Clock::now();
  if (const Clock::duration wait = due_ - now; wait.count() > 0) {
    lock.unlock();
    if (const std::shared_ptr<WorldHost> host = host_.lock()) {
      host->PostAfter(wait, [weak = weak_from_this()] {
        if (const std::shared_ptr<FrameStream> stream = weak.lock()) stream->OnDue();
      });
    }
    return;
  }
  due_ = NextDue(due_, now, period_);
  staleness_.OnDrawStarted();
  lock.unlock();
  queue_->Submit("stream", {.address = options_.lane, .stop = cancel_.get_token()},
                 PictureJob(options_.spec, options_.source),
                 [self = shared_from_this()](absl::StatusOr<v1::Picture> picture) {
                   self->OnDrawn(std::move(picture));
                 });
}

void FrameStream::End(std::unique_lock<std::mutex> lock, const absl::Status& why) {
  if (std::exchange(ended_, true)) return;
  const std::vector<Viewer> viewers = std::exchange(viewers_, {});
  lock.unlock();
  const auto self = shared_from_this();
  cancel_.request_stop();
  for (const Viewer& viewer : viewers) viewer.writer->Close(why);
  if (const std::shared_ptr<WorldHost> host = host_.lock()) {
    host->Post([host, self] { host->Unwatch(self.get()); });
  }
}

}  // namespace orrery::server
