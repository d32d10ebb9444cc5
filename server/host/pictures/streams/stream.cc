#include "server/host/pictures/streams/stream.h"

#include <string>
#include <utility>

#include "sim/base/error.h"

namespace orrery::server {
namespace {

// How long to wait after a transient failure.
constexpr std::chrono::milliseconds kRetryAfter(250);

// A replay at the very start of the history can lose its moment while a frame is being loaded.
bool IsTransient(const absl::Status& failure) {
  const std::string reason = ReasonOf(failure);
  return absl::IsResourceExhausted(failure) || reason == "RENDER_CONTEXT_LOST" ||
         reason == "WORLD_BUSY" || reason == "OUT_OF_HISTORY";
}

}  // namespace

Stream::Stream(WorldHost& host, std::shared_ptr<RenderQueue> queue, StreamOptions options)
    : host_(host.weak_from_this()),
      queue_(std::move(queue)),
      options_(std::move(options)),
      period_(std::chrono::duration_cast<Clock::duration>(
          std::chrono::duration<double>(1 / *options_.spec.fps))),
      staleness_(options_) {}

bool Stream::Join(WorldHost& host, const std::shared_ptr<Writer>& writer, const PictureSpec& spec) {
  {
    const Lock lock = TakeLock();
    if (ended_) return false;
    writers_.push_back(writer);
    AddViewer(writer, spec);
    staleness_.OnJoined(host.world().revision());
  }
  const auto self = shared_from_this();
  writer->Listen({.ready = [self, key = writer.get()] { self->OnReady(self->TakeLock(), key); },
                  .gone = [self, key = writer.get()] { self->OnGone(key); }});
  OnReady(TakeLock(), writer.get());
  return true;
}

size_t Stream::viewer_count() const {
  const Lock lock = TakeLock();
  return writers_.size();
}

void Stream::OnWorldChanged(WorldHost& host) {
  Lock lock = TakeLock();
  staleness_.OnWorldChanged(host.world().revision());
  StartFrameIfDue(std::move(lock));
}

void Stream::SetTimer(Lock lock, Clock::time_point time) {
  if (timer_ && *timer_ <= time) return;
  timer_ = time;
  lock.unlock();
  if (const std::shared_ptr<WorldHost> host = host_.lock()) {
    host->PostAfter(time - Clock::now(), [weak = weak_from_this(), time] {
      if (const std::shared_ptr<Stream> stream = weak.lock()) stream->OnTimer(time);
    });
  }
}

void Stream::StartFrame(Lock lock, RenderQueue::Step step, PictureReply reply) {
  // A frame that had to wait for a tick does not slow the rate, and a long gap is not made up for.
  const Clock::time_point now = Clock::now();
  due_ = now - due_ < period_ ? due_ + period_ : now + period_;
  staleness_.OnDrawStarted();
  lock.unlock();

  // A step may still be running when its job is answered, so each holds the stream.
  const auto self = shared_from_this();
  queue_->Submit(
      "stream", {.address = options_.lane, .stop = cancel_.get_token()},
      [self, step = std::move(step)](const RenderBackend& backend,
                                     const std::stop_token& stop) mutable {
        return step(backend, stop);
      },
      [self, reply = std::move(reply)](absl::StatusOr<v1::Picture> picture) mutable {
        reply(std::move(picture));
      });
}

void Stream::OnFrameFailed(Lock lock, const absl::Status& why, bool has_had_frame) {
  if (!has_had_frame || !IsTransient(why)) return End(std::move(lock), why);
  staleness_.OnFrameLost();
  retry_at_ = Clock::now() + kRetryAfter;
  StartFrameIfDue(std::move(lock));
}

void Stream::OnGone(const Writer* writer) {
  Lock lock = TakeLock();
  RemoveViewer(writer);
  std::erase_if(writers_,
                [&](const std::shared_ptr<Writer>& each) { return each.get() == writer; });
  if (writers_.empty()) End(std::move(lock), absl::CancelledError());
}

void Stream::OnTimer(Clock::time_point time) {
  Lock lock = TakeLock();
  if (timer_ == time) timer_.reset();
  StartFrameIfDue(std::move(lock));
}

void Stream::End(Lock lock, const absl::Status& why) {
  if (std::exchange(ended_, true)) return;
  const std::vector<std::shared_ptr<Writer>> writers = std::exchange(writers_, {});
  for (const std::shared_ptr<Writer>& writer : writers) RemoveViewer(writer.get());
  lock.unlock();

  const auto self = shared_from_this();
  cancel_.request_stop();
  for (const std::shared_ptr<Writer>& writer : writers) writer->Close(why);
  if (const std::shared_ptr<WorldHost> host = host_.lock()) {
    host->Post([host, self] { host->Unwatch(self.get()); });
  }
}

}  // namespace orrery::server
