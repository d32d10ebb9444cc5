#pragma once

#include <cstdint>
#include <memory>

#include "render/gl/gpu_model.h"
#include "render/gl/renderer.h"
#include "render/plan/per_model.h"

namespace orrery::render {

// The models on the device. Between pictures they fit in `max_bytes`; during one, those that it
// shows are kept as well.
class GpuModelCache {
 public:
  explicit GpuModelCache(int64_t max_bytes) : max_bytes_(max_bytes) {}

  // Frees the models that nothing holds any more.
  void BeginPicture();
  GpuModel& Use(const std::shared_ptr<const Model>& model);
  // Frees those least recently used until the rest fit.
  void EndPicture();

  void AddTo(Renderer::Stats& stats) const;

 private:
  struct Resident {
    GpuModel model;
    int64_t last_use = 0;
  };

  int64_t bytes() const;

  int64_t max_bytes_;
  int64_t uses_ = 0;
  int64_t uploads_ = 0;
  PerModel<Resident> residents_;
};

}  // namespace orrery::render
