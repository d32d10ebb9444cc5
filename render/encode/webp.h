#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string>

#include "render/frame/frame.h"

struct WebPMux;

namespace orrery::render {

// A WebP that loops for ever. Frames are compressed as they come, so none is kept whole.
class WebpAnimation {
 public:
  WebpAnimation(double frame_seconds, int quality);

  // A colour frame, of the same size as the others.
  absl::Status Add(const Frame& frame);

  // After at least one frame.
  absl::StatusOr<std::string> Finish();

 private:
  double frame_seconds_;
  int quality_;
  int frames_ = 0;
  std::unique_ptr<WebPMux, void (*)(WebPMux*)> mux_;
};

}  // namespace orrery::render
