#pragma once

#include <memory>
#include <string>

#include "server/host/environments/panorama_cache.h"
#include "server/host/pictures/queue/caller.h"
#include "server/host/pictures/spec/limits.h"

namespace orrery::v1 {
class ThumbnailRequest;
}  // namespace orrery::v1

namespace orrery::server {

class EventLoop;
class ModelLibrary;
class PictureCache;
class RenderQueue;

// Pictures of models: from the caller's cache, from ours, or drawn. Any thread may call anything.
class Thumbnails {
 public:
  Thumbnails(const ModelLibrary& models, RenderQueue& queue, const PictureLimits& limits,
             int64_t max_cache_bytes);
  ~Thumbnails();

  void Serve(const v1::ThumbnailRequest& request, const Caller& caller, PictureReply reply);

 private:
  struct Prepared;

  // `panorama` is the one that the request names, if it names one.
  void ServeLoaded(const v1::ThumbnailRequest& request, const PanoramaRef& panorama,
                   const Caller& caller, PictureReply reply);
  absl::StatusOr<Prepared> Prepare(const v1::ThumbnailRequest& request,
                                   const PanoramaRef& panorama) const;

  const ModelLibrary& models_;
  RenderQueue& queue_;
  PictureLimits limits_;
  std::shared_ptr<PictureCache> cache_;  // Shared with the jobs, which may outlive this.
  // It finds environments, which may block. It is last, so that its tasks end first.
  std::unique_ptr<EventLoop> finder_;
};

}  // namespace orrery::server
