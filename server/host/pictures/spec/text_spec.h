#pragma once

#include <absl/status/status.h>

#include <optional>
#include <string>

#include "render/frame/text_overlay.h"

namespace orrery::server {

// What a request says about the text in its picture. render.proto describes each member.
struct TextSpec {
  absl::Status Validate() const;

  // For a frame that is `height` pixels high and shows `time`. It has no labels yet.
  render::TextOverlay OverlayAt(double time, int height) const;

  std::string caption;
  bool timestamp = false;
  std::optional<double> size;
  bool labels = true;
};

}  // namespace orrery::server
