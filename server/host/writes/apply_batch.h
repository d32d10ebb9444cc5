#pragma once

#include <absl/functional/any_invocable.h>
#include <absl/status/statusor.h>

#include "orrery/v1/world.pb.h"

namespace orrery::server {

class Sessions;
class Worlds;

struct BatchResult {
  v1::ApplyResponse response;
  uint64_t durable_revision = 0;
};

// Each callback is called once, on any thread.
struct BatchListener {
  using Done = absl::AnyInvocable<void(absl::StatusOr<BatchResult>)>;

  // Reports the error first, so that the caller knows of it before it starts another batch.
  void Refuse(absl::Status why) {
    done(std::move(why));
    decided();
  }

  // Called when the batch has been applied, refused or passed on, so another may follow it.
  absl::AnyInvocable<void()> decided = [] {};
  // Called when the batch has failed, or is as durable as the request asked.
  Done done;
};

// Converts the batch here and applies it on the world's strand. `request` must live until the batch
// is decided.
void ApplyBatch(Worlds& worlds, Sessions& sessions, const v1::ApplyRequest& request,
                BatchListener listener);

}  // namespace orrery::server
