#pragma once

#include <absl/status/statusor.h>

#include <span>

#include "render/frame/draw_list.h"
#include "render/frame/frame.h"
#include "render/gl/blocks.h"
#include "render/gl/device.h"
#include "render/gl/model_cache.h"
#include "render/gl/object.h"
#include "render/gl/programs.h"
#include "render/gl/target.h"
#include "render/plan/plan.h"

namespace orrery::render {

// Carries out plans, pass by pass. It holds all that lives in one context, which must be current.
class Painter {
 public:
  Painter(const Device& device, int64_t max_cache_bytes);

  // After an error, the context is in no state to use again.
  absl::StatusOr<Frame> Paint(const DrawList& list, const Plan& plan);

  // The greatest width and height of a picture or a texture.
  int max_size() const { return max_size_; }
  const ModelCache& models() const { return models_; }

 private:
  absl::Status PaintShadowMaps(SceneBlock scene);
  absl::Status PaintColor(const Target& target);
  absl::Status PaintBatches(std::span<const Batch> batches, Pass pass);
  absl::Status PaintSky();
  // One quad for each item, whose floats are the attributes, four at a time.
  template <typename T>
  absl::Status PaintQuads(Effect effect, const std::vector<T>& items);
  void SetScene(const SceneBlock& scene) const;

  bool software_ = false;
  int max_size_ = 0;
  int max_samples_ = 0;
  Programs programs_;
  ModelCache models_;
  Targets targets_;
  ShadowMaps shadow_maps_;
  TexelArray palette_;
  Object scene_{Object::Kind::kBuffer};
  Object copies_{Object::Kind::kBuffer};
  Object quads_{Object::Kind::kBuffer};
  Object effect_array_{Object::Kind::kVertexArray};

  // The picture at hand.
  const DrawList* list_ = nullptr;
  const Plan* plan_ = nullptr;
};

}  // namespace orrery::render
