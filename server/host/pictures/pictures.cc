#include "server/host/pictures/pictures.h"

#include <absl/strings/str_cat.h>

#include "assets/compiled/compiled.h"
#include "server/host/pictures/capture/capture_job.h"
#include "server/host/pictures/frames/world_frames.h"
#include "server/host/pictures/queue/picture_job.h"
#include "server/host/pictures/queue/render_queue.h"
#include "server/host/pictures/recent_clips.h"
#include "server/host/pictures/streams/streams.h"
#include "server/host/pictures/thumbnails/thumbnails.h"
#include "server/log/log.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

// `reply`, but it refuses a picture of over `max_bytes`.
PictureReply WithinBytes(uint64_t max_bytes, PictureReply reply) {
  return [max_bytes, reply = std::move(reply)](absl::StatusOr<v1::Picture> picture) mutable {
    const absl::Status fits = CheckBytes(picture.ok() ? picture->data().size() : 0, max_bytes);
    reply(fits.ok() ? std::move(picture) : fits);
  };
}

std::string ClipKey(v1::SnapshotRequest request, const ModelPatterns& models,
                    const Caller& caller) {
  request.clear_reuse();
  return absl::StrCat(caller.address, "\n", models.Key(), "\n", request.SerializeAsString());
}

}  // namespace

Pictures::Pictures(const ModelLibrary& models, Worlds& worlds, Sessions& sessions,
                   const PictureOptions& options)
    : worlds_(worlds),
      sessions_(sessions),
      limits_(options.limits),
      queue_(RenderQueue::Start(options.queue)),
      thumbnails_(
          std::make_unique<Thumbnails>(models, *queue_, options.limits, options.max_cache_bytes)),
      streams_(std::make_shared<Streams>(
          worlds, sessions, queue_,
          Streams::Options{options.limits, options.max_viewers, options.max_streams})),
      recent_clips_(std::make_shared<RecentClips>(options.max_cache_bytes)) {
  if (options.queue.workers) return;  // The scheduler logs each worker as it comes and goes.
  if (const absl::StatusOr<render::Device> device = queue_->device(); device.ok()) {
    LogInfo("drawing pictures on %s", render::Describe(*device));
  } else {
    LogWarning("%s; all but pictures is served", device.status().message());
  }
}

// NOLINTNEXTLINE(bugprone-exception-escape): streams are shared, so shared_from_this cannot throw.
Pictures::~Pictures() { Stop(); }

void Pictures::Thumbnail(const v1::ThumbnailRequest& request, const Caller& caller,
                         PictureReply reply) {
  thumbnails_->Serve(request, caller, std::move(reply));
}

void Pictures::Snapshot(const v1::SnapshotRequest& request, const ModelPatterns& models,
                        const Caller& caller, PictureReply reply) {
  const absl::StatusOr<PictureSpec> spec = PictureSpec::Read(request, kWorldDefaults, limits_);
  if (!spec.ok()) return reply(spec.status());
  reply = WithinBytes(spec->max_bytes, std::move(reply));
  if (spec->file.video()) return Clip(request, models, *spec, caller, std::move(reply));
  queue_->Submit(
      spec->file.frames > 1 ? "sheets" : "snapshots", caller,
      PictureJob(*spec,
                 std::make_shared<WorldFrames>(worlds_, sessions_, request, models, *spec, limits_),
                 caller.progress),
      std::move(reply));
}

void Pictures::Clip(const v1::SnapshotRequest& request, const ModelPatterns& models,
                    const PictureSpec& spec, const Caller& caller, PictureReply reply) {
  std::string key = ClipKey(request, models, caller);
  if (request.reuse()) {
    if (std::optional<v1::Picture> kept = recent_clips_->Find(key)) return reply(*std::move(kept));
  }
  queue_->Submit(
      "videos", caller,
      PictureJob(spec,
                 std::make_shared<WorldFrames>(worlds_, sessions_, request, models, spec, limits_),
                 caller.progress),
      [recent = recent_clips_, key = std::move(key),
       reply = std::move(reply)](absl::StatusOr<v1::Picture> clip) mutable {
        if (clip.ok()) {
          clip->set_etag(absl::StrCat("\"", assets::ContentHash(clip->data()).substr(0, 32), "\""));
          recent->Keep(key, *clip);
        }
        reply(std::move(clip));
      });
}

void Pictures::Capture(const v1::CaptureRequest& request, const ModelPatterns& models,
                       const Caller& caller,
                       absl::AnyInvocable<void(absl::StatusOr<v1::CaptureResponse>)> reply) {
  absl::StatusOr<CaptureSpec> spec = CaptureSpec::Read(request, limits_);
  if (!spec.ok()) return reply(spec.status());
  std::vector<std::unique_ptr<WorldFrames>> cameras;
  for (const CaptureSpec::View& view : spec->views) {
    cameras.push_back(std::make_unique<WorldFrames>(worlds_, sessions_, view.request, models,
                                                    view.pictures.front(), spec->limits));
  }
  const auto job = std::make_shared<CaptureJob>(*std::move(spec), std::move(cameras));
  // The queue deals in pictures, so an empty one tells it that the job has its response.
  queue_->Submit(
      "captures", caller,
      [job](const RenderBackend& backend, const std::stop_token& stop) -> RenderQueue::Progress {
        ORRERY_ASSIGN_OR_RETURN(const bool whole, job->Advance(backend, stop));
        return whole ? std::optional(v1::Picture()) : std::nullopt;
      },
      [job, reply = std::move(reply)](const absl::StatusOr<v1::Picture>& end) mutable {
        end.ok() ? reply(job->TakeResponse()) : reply(end.status());
      });
}

void Pictures::Stream(const v1::SnapshotRequest& request, const ModelPatterns& models,
                      std::shared_ptr<StreamWriter<v1::Picture>> writer) {
  streams_->Open(request, models, std::move(writer));
}

absl::Status Pictures::Health() const { return queue_->Health(); }

void Pictures::Stop() {
  streams_->Stop();
  queue_->Stop();
}

}  // namespace orrery::server
