#pragma once

#include <absl/functional/any_invocable.h>
#include <absl/status/statusor.h>

#include "orrery/v1/world.pb.h"

namespace orrery::server {

class Sessions;
class Worlds;

struct Outcome {
  v1::ApplyResponse response;
  uint64_t durable_revision = 0;
};

// Each is called once, on any thread.
struct BatchListener {
  using Done = absl::AnyInvocable<void(absl::StatusOr<Outcome>)>;

  // The refusal is known before another batch can follow.
  void Refuse(absl::Status why) {
    done(std::move(why));
    decided();
  }

  // The batch has been applied, refused or passed on, so another may follow it.
  absl::AnyInvocable<void()> decided = [] {};
  // It is as durable as it asked to be.
  Done done;
};

// Converts the batch here and applies it on the world's strand. `request` lives until it is
// decided.
void ApplyBatch(Worlds& worlds, Sessions& sessions, const v1::ApplyRequest& request,
                BatchListener listener);

}  // namespace orrery::server
