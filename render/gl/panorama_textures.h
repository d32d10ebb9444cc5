#pragma once

#include <string>
#include <vector>

#include "render/gl/object.h"
#include "render/panorama/panorama.h"

namespace orrery::render {

// The panoramas of recent pictures, on the device.
class PanoramaTextures {
 public:
  // Uploads it unless it is there, and binds it where the shaders expect it.
  void Bind(const Panorama& panorama);

 private:
  struct Uploaded {
    std::string hash;
    Object texture;
  };

  std::vector<Uploaded> uploaded_;  // The latest first.
};

}  // namespace orrery::render
