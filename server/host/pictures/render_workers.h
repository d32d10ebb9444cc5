#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <optional>
#include <stop_token>

#include "server/host/pictures/print.h"

namespace orrery::server {

// Other processes that draw for this one. Any thread may call anything.
class RenderWorkers {
 public:
  // A Print that a worker makes. One thread uses it at a time. Destroying it cancels the work.
  class Order {
   public:
    virtual ~Order() = default;

    // As Print::Add. Nothing, if the worker was lost or had no room: the next call goes to another,
    // and must give the first frame again. That happens only so often before an error.
    virtual absl::StatusOr<std::optional<v1::Picture>> Add(const Scene& scene,
                                                           const std::stop_token& stop) = 0;
  };

  virtual ~RenderWorkers() = default;

  // This outlives the order.
  virtual std::unique_ptr<Order> Place(const Print::Form& form) = 0;

  // How many frames at once keep them all busy.
  virtual int capacity() const = 0;
  // UNAVAILABLE (NO_RENDER_WORKER, saying why) while none can draw.
  virtual absl::Status Health() const = 0;
  // Theirs, and a software one if they differ. It fails as Health does, but only once they have had
  // a moment to come back.
  virtual absl::StatusOr<render::Device> device() const = 0;
};

// What a render thread draws with: one or the other.
struct Easel {
  render::Renderer* renderer = nullptr;
  RenderWorkers* workers = nullptr;
};

}  // namespace orrery::server
