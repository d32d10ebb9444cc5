#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "render/gl/gpu_model.h"
#include "render/gl/renderer.h"
#include "render/plan/per_model.h"

namespace orrery::render {

// The models on the device. Those in use stay however large they are, since evicting one would only
// upload it again for the next frame. The others stay within `max_bytes`.
//
// A model is in use if the latest picture drew it, or if two of the last `window` pictures did. The
// second rule keeps the models of streams that take turns on one thread.
class GpuModelCache {
 public:
  static constexpr int kUsualWindow = 64;

  GpuModelCache(int64_t max_bytes, int window) : max_bytes_(max_bytes), window_(window) {}

  // Frees the models that nothing holds any more.
  void BeginPicture();
  GpuModel& Use(const std::shared_ptr<const Model>& model);
  // Of the models that are not in use, frees those least recently drawn until the rest fit.
  void EndPicture();

  void AddTo(Renderer::Stats& stats) const;
  int64_t uploads() const { return uploads_; }

 private:
  // It outlasts an eviction, so that a model which keeps coming back is seen to be in use.
  struct Entry {
    std::optional<GpuModel> uploaded;
    // The numbers of the last two pictures that drew it, or 0.
    int64_t last_picture = 0;
    int64_t previous_picture = 0;
  };

  bool InUse(const Entry& entry) const;

  int64_t max_bytes_;
  int window_;
  int64_t picture_ = 0;  // The number of the latest, from 1.
  int64_t uploads_ = 0;
  PerModel<Entry> entries_;
};

}  // namespace orrery::render
