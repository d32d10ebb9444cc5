#pragma once

#include <absl/status/status.h>

#include <memory>

#include "server/host/common/stream_writer.h"
#include "server/host/pictures/options.h"
#include "server/host/pictures/queue/caller.h"

namespace orrery::v1 {
class CaptureRequest;
class CaptureResponse;
class SnapshotRequest;
class ThumbnailRequest;
}  // namespace orrery::v1

namespace orrery::server {

class ModelLibrary;
class RecentClips;
class RenderQueue;
class Sessions;
class Streams;
class Thumbnails;
class Worlds;
struct ModelPatterns;
struct PictureSpec;

// Thumbnails, snapshots, clips and streams, and the threads that draw them. Any thread may call
// anything. No request is referred to after its call returns.
class Pictures {
 public:
  // Waits for the renderers to start, and logs their device or what is missing. `models`,
  // `worlds` and `sessions` must outlive this.
  Pictures(const ModelLibrary& models, Worlds& worlds, Sessions& sessions,
           const PictureOptions& options = {});
  ~Pictures();

  void Thumbnail(const v1::ThumbnailRequest& request, const Caller& caller, PictureReply reply);
  // These leave out the entities whose models are not among `models`.
  void Snapshot(const v1::SnapshotRequest& request, const ModelPatterns& models,
                const Caller& caller, PictureReply reply);
  void Capture(const v1::CaptureRequest& request, const ModelPatterns& models, const Caller& caller,
               absl::AnyInvocable<void(absl::StatusOr<v1::CaptureResponse>)> reply);
  // An error closes the writer.
  void Stream(const v1::SnapshotRequest& request, const ModelPatterns& models,
              std::shared_ptr<StreamWriter<v1::Picture>> writer);

  // UNAVAILABLE if no renderer could start (NO_RENDERER, saying why), or while one is stuck
  // (RENDERER_STUCK); or, with render workers, while there is none (NO_RENDER_WORKER). It never
  // waits for a renderer.
  absl::Status Health() const;

  // Ends the streams, fails what waits and refuses what comes. It waits briefly for the frames
  // being drawn, and leaves a stuck thread behind.
  void Stop();

 private:
  void Clip(const v1::SnapshotRequest& request, const ModelPatterns& models,
            const PictureSpec& spec, const Caller& caller, PictureReply reply);

  Worlds& worlds_;
  Sessions& sessions_;
  PictureLimits limits_;
  std::shared_ptr<RenderQueue> queue_;
  std::unique_ptr<Thumbnails> thumbnails_;
  std::shared_ptr<Streams> streams_;
  std::shared_ptr<RecentClips> recent_clips_;
};

}  // namespace orrery::server
