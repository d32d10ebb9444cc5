#include "server/host/pictures/thumbnails.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include "assets/compiled/compiled.h"
#include "server/host/models/model_library.h"
#include "server/host/pictures/exposure.h"
#include "server/host/pictures/model_scenes.h"
#include "server/host/pictures/picture_cache.h"
#include "server/host/pictures/render_queue.h"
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

// Of all that decides the picture's bytes, and nothing else: not the model's name, for one.
std::string EtagOf(v1::ThumbnailRequest request, const NamedModel& model,
                   const render::Device& device) {
  request.DiscardUnknownFields();
  request.clear_model();
  request.clear_revision();
  request.clear_max_bytes();
  request.clear_if_none_match();
  request.set_hash(model.hash);
  const std::string hash = assets::ContentHash(
      absl::StrCat(ORRERY_VERSION, device.name, device.version, request.SerializeAsString()));
  return absl::StrCat("\"", hash.substr(0, 32), "\"");
}

}  // namespace

struct Thumbnails::Order {
  // Adds what belongs to this request, and not to all that share the picture.
  absl::StatusOr<v1::Picture> Deliver(absl::StatusOr<v1::Picture> picture) const {
    if (!picture.ok()) return picture;
    ORRERY_RETURN_IF_ERROR(CheckBytes(picture->data().size(), shot.max_bytes));
    picture->set_revision(revision);
    picture->set_immutable(immutable);
    return picture;
  }

  Shot shot;
  std::shared_ptr<SceneSource> scenes;
  std::string etag;
  uint64_t revision = 0;
  bool immutable = false;
};

Thumbnails::Thumbnails(const ModelLibrary& models, RenderQueue& queue,
                       const PictureOptions& options)
    : models_(models),
      queue_(queue),
      limits_(options.limits),
      cache_(std::make_shared<PictureCache>(options.max_cache_bytes)) {}

absl::StatusOr<Thumbnails::Order> Thumbnails::Read(const v1::ThumbnailRequest& request) const {
  Order order = {.immutable = request.revision() != 0 || !request.hash().empty()};
  ORRERY_ASSIGN_OR_RETURN(order.shot, Shot::Read(request, {}, limits_));
  ORRERY_ASSIGN_OR_RETURN(const ModelRef model, models_.Find(request.model()));
  ORRERY_RETURN_IF_ERROR(CheckRevision(request, *model));
  ORRERY_ASSIGN_OR_RETURN(order.scenes, ModelScenes::Create(model, request, limits_, order.shot));
  ORRERY_ASSIGN_OR_RETURN(const render::Device device, queue_.device());
  order.etag = EtagOf(request, *model, device);
  order.revision = model->revision;
  return order;
}

void Thumbnails::Serve(const v1::ThumbnailRequest& request, const Caller& caller,
                       PictureReply reply) {
  models_.Load({request.model()}, [this, request, caller = caller,
                                   reply = std::move(reply)](const auto& held) mutable {
    if (!held.ok()) return reply(held.status());
    ServeLoaded(request, caller, std::move(reply));
  });
}

void Thumbnails::ServeLoaded(const v1::ThumbnailRequest& request, const Caller& caller,
                             PictureReply reply) {
  const absl::StatusOr<Order> order = Read(request);
  if (!order.ok()) return reply(order.status());

  if (request.if_none_match() == "*" || absl::StrContains(request.if_none_match(), order->etag)) {
    v1::Picture unchanged;
    unchanged.set_not_modified(true);
    unchanged.set_etag(order->etag);
    unchanged.set_content_type(std::string(render::ContentTypeOf(order->shot.format)));
    return reply(order->Deliver(std::move(unchanged)));
  }
  if (std::optional<v1::Picture> cached = cache_->Find(order->etag)) {
    return reply(order->Deliver(*std::move(cached)));
  }

  auto draw = [cache = cache_, etag = order->etag, exposure = Exposure(order->shot, order->scenes)](
                  const Easel& easel,
                  const std::stop_token& stop) mutable -> RenderQueue::Progress {
    // A crowd that asks for one new picture waits for one drawing of it.
    if (std::optional<v1::Picture> cached = cache->Find(etag)) return cached;
    ORRERY_ASSIGN_OR_RETURN(std::optional<v1::Picture> picture, exposure(easel, stop));
    if (picture) {
      picture->set_etag(etag);
      cache->Add(*picture);
    }
    return picture;
  };
  queue_.Submit(
      order->shot.frames > 1 ? "clips" : "thumbnails", caller, std::move(draw),
      [order = *order, reply = std::move(reply)](absl::StatusOr<v1::Picture> picture) mutable {
        reply(order.Deliver(std::move(picture)));
      });
}

}  // namespace orrery::server
