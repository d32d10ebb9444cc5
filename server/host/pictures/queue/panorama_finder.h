#pragma once

#include <absl/status/status.h>

#include <memory>
#include <string>

#include "server/host/pictures/frames/frame_content.h"

namespace orrery::server {

class EnvironmentLibrary;

// Gives the frames of one picture the panorama that they name. It asks the library only when the
// name changes, so that an upload does not change the light halfway through.
class PanoramaFinder {
 public:
  // It may block.
  absl::Status Complete(FrameContent& content, const EnvironmentLibrary& library);

  // Empty unless the studio stands in for a world's environment that is missing.
  const std::string& warning() const { return warning_; }

 private:
  std::string name_;
  std::shared_ptr<const render::Panorama> panorama_;
  std::string warning_;
};

}  // namespace orrery::server
