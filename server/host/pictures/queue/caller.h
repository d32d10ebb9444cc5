#pragma once

#include <absl/functional/any_invocable.h>
#include <absl/status/statusor.h>

#include <chrono>
#include <functional>
#include <stop_token>
#include <string>

namespace orrery::v1 {
class Picture;
}  // namespace orrery::v1

namespace orrery::server {

using FrameProgress = std::function<void(int frames_drawn, int frames)>;

// Who waits for a picture.
struct Caller {
  std::string address;  // Callers take turns in the render queue.
  std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::time_point::max();
  std::stop_token stop;  // A request to stop is answered at once, with CANCELLED.
  // If set, a render thread calls it after each frame of the picture. It must not block.
  FrameProgress progress;
};

// Called exactly once, on any thread, perhaps before the request returns. It must not block.
using PictureReply = absl::AnyInvocable<void(absl::StatusOr<v1::Picture>)>;

}  // namespace orrery::server
