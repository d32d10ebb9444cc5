#pragma once

#include <absl/status/statusor.h>

#include <span>
#include <vector>

#include "render/frame/draw_list.h"
#include "render/frame/frame.h"
#include "render/gl/behind_glass.h"
#include "render/gl/blocks.h"
#include "render/gl/device.h"
#include "render/gl/floor_shadow.h"
#include "render/gl/gpu_model_cache.h"
#include "render/gl/object.h"
#include "render/gl/panorama_textures.h"
#include "render/gl/programs.h"
#include "render/gl/shadow_maps.h"
#include "render/gl/target.h"
#include "render/gl/text_pass.h"
#include "render/plan/plan.h"
#include "render/plan/still_casters.h"
#include "render/plan/triangle_culler.h"

namespace orrery::render {

// Makes the OpenGL calls of a plan, pass by pass. It owns every object of one context, which must
// be current whenever it is called.
class PlanExecutor {
 public:
  PlanExecutor(const Device& device, GpuModelCache models);

  // After an error, the context is in no state to use again. The list's text is drawn if there is
  // a `typesetter`.
  absl::StatusOr<Frame> Execute(const DrawList& list, const Plan& plan, Typesetter* typesetter);

  // The greatest width and height of a picture or a texture.
  int max_size() const { return max_size_; }
  const GpuModelCache& models() const { return models_; }

 private:
  absl::Status DrawShadowMaps(const SceneBlock& scene);
  // `batches` has a list for each cascade.
  absl::Status DrawCasters(SceneBlock scene, std::span<const std::vector<Batch>> batches,
                           bool clear);
  absl::Status DrawFloorShadow(SceneBlock scene);
  absl::Status DrawColor(const Target& target);
  absl::Status DrawBlended(const Target& target);
  // Draws what can be seen of the opaque batches, and drops the blobs that they hide.
  absl::Status DrawCrowd(std::vector<Blob>& blobs);
  absl::Status DrawBatches(std::span<const Batch> batches, Pass pass);
  absl::Status DrawSky();
  // One quad for each item, whose floats are the attributes, four at a time.
  template <typename T>
  absl::Status DrawQuads(Effect effect, const std::vector<T>& items);
  void SetScene(const SceneBlock& scene) const;

  bool software_ = false;
  int max_size_ = 0;
  int max_samples_ = 0;
  Programs programs_;
  GpuModelCache models_;
  Targets targets_;
  TextPass text_;
  ShadowMaps shadow_maps_;
  StillCasters still_casters_;
  PanoramaTextures panoramas_;
  BehindGlass behind_glass_;
  FloorShadow floor_shadow_;
  TexelArray palette_;
  Object scene_{Object::Kind::kBuffer};
  PlanBuffers buffers_;
  TriangleCuller culler_;
  Object quads_{Object::Kind::kBuffer};
  Object effect_array_{Object::Kind::kVertexArray};

  // The arguments of the running Execute.
  const DrawList* list_ = nullptr;
  const Plan* plan_ = nullptr;
};

}  // namespace orrery::render
