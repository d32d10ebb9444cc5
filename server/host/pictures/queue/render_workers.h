#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <optional>
#include <stop_token>

#include "server/host/pictures/queue/frame_assembler.h"
#include "server/host/pictures/queue/live_encoder.h"

namespace orrery::server {

class EnvironmentLibrary;

// Other processes that draw for this one. Any thread may call anything.
class RenderWorkers {
 public:
  // One picture being made on a worker. One thread uses it at a time. Destroying it cancels the
  // work.
  class RemoteJob {
   public:
    virtual ~RemoteJob() = default;

    // As FrameAssembler::Add, but it returns nothing if the worker was lost or had no room. The
    // next call then goes to another worker, and must give the first frame again. After a few such
    // retries it fails.
    virtual absl::StatusOr<std::optional<v1::Picture>> Add(const FrameContent& content,
                                                           const std::stop_token& stop) = 0;
  };

  virtual ~RenderWorkers() = default;

  // The job must not outlive this object.
  virtual std::unique_ptr<RemoteJob> StartJob(const FileSpec& file) = 0;
  // The same for live video, which stays on one worker for as long as that lasts.
  virtual std::unique_ptr<LiveEncoder> StartLiveVideo(const FileSpec& file) = 0;

  // How many frames at once keep all the workers busy.
  virtual int capacity() const = 0;
  // UNAVAILABLE (NO_RENDER_WORKER, saying why) while no worker can draw.
  virtual absl::Status Health() const = 0;
  // The workers' device, or a software one if theirs differ. It fails as Health does, but only once
  // the workers have had a moment to come back.
  virtual absl::StatusOr<render::Device> device() const = 0;
};

// What a render thread draws with. Exactly one of the first two is set.
struct RenderBackend {
  render::Renderer* renderer = nullptr;
  RenderWorkers* workers = nullptr;
  const EnvironmentLibrary* environments = nullptr;
};

}  // namespace orrery::server
