#include "server/host/pictures/thumbnails/thumbnails.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <vector>

#include "assets/compiled/compiled.h"
#include "server/host/common/event_loop.h"
#include "server/host/environments/environment_library.h"
#include "server/host/models/model_library.h"
#include "server/host/pictures/frames/model_frames.h"
#include "server/host/pictures/queue/picture_job.h"
#include "server/host/pictures/queue/render_queue.h"
#include "server/host/pictures/thumbnails/picture_cache.h"
#include "sim/base/environment_names.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

absl::Status CheckRevision(const v1::ThumbnailRequest& request, const NamedModel& model) {
  if (request.revision() != 0 && request.revision() != model.revision) {
    return NotFound("MODEL_CHANGED", "revision is %d, but the model %s is at revision %d",
                    request.revision(), Quoted(model.name), model.revision);
  }
  if (!request.hash().empty() && request.hash() != model.hash) {
    return NotFound("MODEL_CHANGED", "hash is %s, but the model %s has the hash %s",
                    Quoted(request.hash()), Quoted(model.name), model.hash);
  }
  return absl::OkStatus();
}

// Hashes all that decides the picture's bytes, and nothing else, such as the model's name. It
// starts from the whole request, so a new parameter counts without a change here.
std::string EtagOf(v1::ThumbnailRequest request, const NamedModel& model,
                   const PanoramaRef& panorama, const render::Device& device) {
  request.DiscardUnknownFields();
  request.clear_model();
  request.clear_revision();
  request.clear_max_bytes();
  request.clear_if_none_match();
  request.set_hash(model.hash);
  if (panorama) request.mutable_lighting()->set_environment(panorama->hash);
  const std::string hash = assets::ContentHash(
      absl::StrCat(ORRERY_VERSION, device.name, device.version, request.SerializeAsString()));
  return absl::StrCat("\"", hash.substr(0, 32), "\"");
}

// A stored model has its warnings only as text.
std::vector<std::string> WarningsAboutLook(const Model& model) {
  constexpr size_t kMaxWarnings = 8;
  constexpr const char* kSubjects[] = {"texture", "image ", "material library", "nothing to draw"};
  std::vector<std::string> warnings;
  for (const std::string& warning : model.warnings) {
    const auto is_mentioned = [&](const char* subject) {
      return absl::StrContains(warning, subject);
    };
    if (warnings.size() < kMaxWarnings && std::ranges::any_of(kSubjects, is_mentioned)) {
      warnings.push_back(warning);
    }
  }
  return warnings;
}

}  // namespace

// A request that has been checked, with its model found.
struct Thumbnails::Prepared {
  // Adds what belongs to this request, and not to all that share the picture.
  absl::StatusOr<v1::Picture> Deliver(absl::StatusOr<v1::Picture> picture) const {
    if (!picture.ok()) return picture;
    ORRERY_RETURN_IF_ERROR(CheckBytes(picture->data().size(), spec.max_bytes));
    picture->set_revision(revision);
    picture->set_immutable(immutable);
    picture->mutable_warnings()->Add(warnings.begin(), warnings.end());
    return picture;
  }

  PictureSpec spec;
  std::shared_ptr<FrameSource> source;
  std::string etag;
  uint64_t revision = 0;
  bool immutable = false;
  std::vector<std::string> warnings;
};

Thumbnails::Thumbnails(const ModelLibrary& models, RenderQueue& queue, const PictureLimits& limits,
                       int64_t max_cache_bytes)
    : models_(models),
      queue_(queue),
      limits_(limits),
      cache_(std::make_shared<PictureCache>(max_cache_bytes)),
      finder_(EventLoop::Start(1)) {}

Thumbnails::~Thumbnails() = default;

absl::StatusOr<Thumbnails::Prepared> Thumbnails::Prepare(const v1::ThumbnailRequest& request,
                                                         const PanoramaRef& panorama) const {
  // An environment may be replaced under its name.
  Prepared prepared = {.immutable =
                           (request.revision() != 0 || !request.hash().empty()) && !panorama};
  ORRERY_ASSIGN_OR_RETURN(prepared.spec, PictureSpec::Read(request, {}, limits_));
  ORRERY_ASSIGN_OR_RETURN(const ModelRef model, models_.Find(request.model()));
  ORRERY_RETURN_IF_ERROR(CheckRevision(request, *model));
  ORRERY_ASSIGN_OR_RETURN(const std::shared_ptr<ModelFrames> frames,
                          ModelFrames::Create(model, request, limits_, prepared.spec));
  frames->set_panorama(panorama);
  prepared.source = frames;
  ORRERY_ASSIGN_OR_RETURN(const render::Device device, queue_.device());
  prepared.etag = EtagOf(request, *model, panorama, device);
  prepared.revision = model->revision;
  prepared.warnings = WarningsAboutLook(*model->model);
  return prepared;
}

void Thumbnails::Serve(const v1::ThumbnailRequest& request, const Caller& caller,
                       PictureReply reply) {
  models_.Load({request.model()}, [this, request, caller = caller,
                                   reply = std::move(reply)](auto held) mutable {
    if (!held.ok()) return reply(held.status());
    if (const std::string& name = request.lighting().environment();
        name.empty() || name == kNoEnvironment) {
      return ServeLoaded(request, nullptr, caller, std::move(reply));
    }
    finder_->Post(
        [this, request, caller, reply = std::move(reply), held = std::move(held)]() mutable {
          const auto panorama = queue_.environments()->Find(request.lighting().environment());
          if (!panorama.ok()) return reply(Within("lighting.environment", panorama.status()));
          ServeLoaded(request, *panorama, caller, std::move(reply));
        });
  });
}

void Thumbnails::ServeLoaded(const v1::ThumbnailRequest& request, const PanoramaRef& panorama,
                             const Caller& caller, PictureReply reply) {
  const absl::StatusOr<Prepared> prepared = Prepare(request, panorama);
  if (!prepared.ok()) return reply(prepared.status());

  if (request.if_none_match() == "*" ||
      absl::StrContains(request.if_none_match(), prepared->etag)) {
    v1::Picture unchanged;
    unchanged.set_not_modified(true);
    unchanged.set_etag(prepared->etag);
    unchanged.set_content_type(std::string(render::ContentTypeOf(prepared->spec.file.format)));
    return reply(prepared->Deliver(std::move(unchanged)));
  }
  if (std::optional<v1::Picture> cached = cache_->Find(prepared->etag)) {
    return reply(prepared->Deliver(*std::move(cached)));
  }

  auto draw = [cache = cache_, etag = prepared->etag,
               job = PictureJob(prepared->spec, prepared->source, caller.progress)](
                  const RenderBackend& backend,
                  const std::stop_token& stop) mutable -> RenderQueue::Progress {
    // When many callers ask for the same new picture, only the first job draws it.
    if (std::optional<v1::Picture> cached = cache->Find(etag)) return cached;
    ORRERY_ASSIGN_OR_RETURN(std::optional<v1::Picture> picture, job(backend, stop));
    if (picture) {
      picture->set_etag(etag);
      cache->Add(*picture);
    }
    return picture;
  };
  queue_.Submit(prepared->spec.file.frames > 1 ? "clips" : "thumbnails", caller, std::move(draw),
                [prepared = *prepared,
                 reply = std::move(reply)](absl::StatusOr<v1::Picture> picture) mutable {
                  reply(prepared.Deliver(std::move(picture)));
                });
}

}  // namespace orrery::server
