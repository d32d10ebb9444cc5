#include "server/host/pictures/streams/frame_stream.h"

#include <algorithm>
#include <utility>

#include "server/host/pictures/queue/picture_job.h"
#include "sim/base/error.h"

namespace orrery::server {

// The source of one frame, which notes when the world is copied for it.
class FrameStream::FrameJob final : public FrameSource {
 public:
  explicit FrameJob(FrameStream& stream) : stream_(stream) {}

  absl::StatusOr<FrameContent> ContentOf(int /*frame*/, const std::stop_token& stop) override {
    return stream_.CopyWorld(*this, stop);
  }

  const Clock::time_point start = Clock::now();
  uint64_t number = 0;  // 0 until it is copied. The stream's lock guards it.

 private:
  FrameStream& stream_;
};

FrameStream::FrameStream(WorldHost& host, std::shared_ptr<RenderQueue> queue, StreamOptions options)
    : Stream(host, std::move(queue), std::move(options)) {}

void FrameStream::AddViewer(std::shared_ptr<Writer> writer, const PictureSpec& spec) {
  viewers_.push_back({std::move(writer), spec.max_bytes});
}

void FrameStream::RemoveViewer(const Writer* writer) {
  std::erase_if(viewers_, [&](const Viewer& viewer) { return viewer.writer.get() == writer; });
}

void FrameStream::OnReady(Lock lock, const Writer* writer) {
  const Clock::time_point now = Clock::now();
  for (Viewer& viewer : viewers_) {
    if (viewer.writer.get() != writer || viewer.ready) continue;
    viewer.ready = true;
    viewer.keeps_up = now < viewer.sent_at + std::max(period(), Stagger());
  }
  // If the latest frame is stale and the next is due, the viewer waits for the next.
  if (latest_ && (!staleness().stale() || now < std::max(due(), retry_at()))) {
    return Deliver(std::move(lock));
  }
  StartFrameIfDue(std::move(lock));
}

void FrameStream::StartFrameIfDue(Lock lock) {
  if (!staleness().stale() || std::ranges::none_of(viewers_, &Viewer::ready)) return;
  Clock::time_point start = std::max(due(), retry_at());
  if (drawing_ > 0) {
    if (!MayOverlap()) return;
    start = std::max(start, newest_job_->start + Stagger());
  }
  if (Clock::now() < start) return SetTimer(std::move(lock), start);

  const auto job = std::make_shared<FrameJob>(*this);
  newest_job_ = job;
  ++drawing_;
  StartFrame(
      std::move(lock), PictureJob(options().spec, job),
      [this, job](absl::StatusOr<v1::Picture> picture) { OnDrawn(*job, std::move(picture)); });
}

// A second frame must show something newer than the first, and have a viewer.
bool FrameStream::MayOverlap() const {
  return drawing_ == 1 && newest_job_->number > 0 &&
         copied_revision_ < staleness().world_revision() &&
         std::ranges::any_of(
             viewers_, [](const Viewer& each) { return each.ready && each.keeps_up; });
}

// A half would space the frames evenly. A little less keeps both threads busy as the times vary.
Stream::Clock::duration FrameStream::Stagger() const { return draw_time_ * 2 / 5; }

absl::StatusOr<FrameContent> FrameStream::CopyWorld(FrameJob& job, const std::stop_token& stop) {
  const std::lock_guard turn(copying_mutex_);
  ORRERY_ASSIGN_OR_RETURN(FrameContent content, options().source->ContentOf(0, stop));
  const Lock lock = TakeLock();
  job.number = ++copied_frames_;
  copied_revision_ = content.revision;
  return content;
}

void FrameStream::OnDrawn(const FrameJob& job, absl::StatusOr<v1::Picture> picture) {
  Lock lock = TakeLock();
  --drawing_;
  if (!picture.ok()) return OnFrameFailed(std::move(lock), picture.status(), latest_ != nullptr);
  // A frame that a newer one has overtaken is dropped.
  if (job.number < latest_frame_) return StartFrameIfDue(std::move(lock));
  draw_time_ = Clock::now() - job.start;
  staleness().OnDrawn(*picture);
  latest_ = std::make_shared<const v1::Picture>(*std::move(picture));
  latest_frame_ = job.number;
  Deliver(std::move(lock));
}

void FrameStream::Deliver(Lock lock) {
  const std::shared_ptr<const v1::Picture> picture = latest_;
  const Clock::time_point now = Clock::now();
  std::vector<Viewer> takers;
  for (Viewer& viewer : viewers_) {
    if (!viewer.ready || viewer.last_frame == latest_frame_) continue;
    viewer.ready = false;
    viewer.last_frame = latest_frame_;
    viewer.sent_at = now;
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
  StartFrameIfDue(TakeLock());
}

}  // namespace orrery::server
