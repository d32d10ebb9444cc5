#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "render/frame/draw_list.h"
#include "render/frame/frame.h"
#include "render/gl/device.h"

namespace orrery::render {

// Draws lists with OpenGL 4.3 and no display. Make, use and destroy one on a single thread; several
// may work at once. A software device starts its worker threads in the first Create, and they
// inherit that thread's priority.
class Renderer {
 public:
  struct Options {
    // --render-device: "auto" (a GPU if there is one), "gpu", "software", or a Device's index or
    // file.
    std::string device = "auto";
    // --max-gpu-cache-bytes: for models on the device that are not in use; see GpuModelCache.
    int64_t max_cache_bytes = int64_t{512} << 20;
    // --fonts: each character is drawn with the first of these files that has it.
    std::vector<std::string> fonts = {"/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf"};
  };

  struct Stats {
    int64_t cache_bytes = 0;
    int cached_models = 0;
    int64_t model_uploads = 0;
    int64_t contexts_lost = 0;
  };

  // Fails with UNAVAILABLE, saying what is missing, if no such device can draw.
  static absl::StatusOr<std::unique_ptr<Renderer>> Create(const Options& options);

  virtual ~Renderer() = default;

  // A lost context fails with UNAVAILABLE (RENDER_CONTEXT_LOST), and the next call builds a new
  // one. No reference to the list's models is kept.
  virtual absl::StatusOr<Frame> Draw(const DrawList& list) = 0;

  virtual const Device& device() const = 0;
  virtual Stats stats() const = 0;
};

}  // namespace orrery::render
