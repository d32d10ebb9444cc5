#pragma once

#include <absl/status/statusor.h>

#include <optional>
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
#include "render/plan/sample_culler.h"
#include "render/plan/screen_mesh.h"
#include "render/plan/still_batches.h"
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
  // Each returns the parts of the picture that may differ from the background, ready to be read.
  absl::StatusOr<std::vector<Rectangle>> DrawColor(Typesetter* typesetter);
  absl::StatusOr<std::vector<Rectangle>> DrawData();  // Depth, ids or normals.

  absl::Status DrawShadowMaps(const SceneBlock& scene);
  // `batches` has a list for each cascade.
  absl::Status DrawCasters(SceneBlock scene, std::span<const std::vector<Batch>> batches,
                           bool clear);
  absl::Status DrawFloorShadow(SceneBlock scene);

  // These three begin the target, and draw the opaque batches and the sky. The first suits any
  // picture. The others spare a software device much of its work.
  absl::Status DrawOpaque(Target& target);
  // It saves the scenery that stays still, and draws only what moves.
  absl::Status DrawOpaqueOverScenery(Target& target);
  // It leaves out the hidden triangles of `screen_mesh_`.
  absl::Status DrawOpaqueUnhidden(Target& target);

  // If they are a dense crowd and the device is software, it leaves out
  // the triangles and the blobs that they hide.
  absl::Status DrawOpaqueBatches(std::span<const Batch> batches);
  absl::Status DrawSeeThrough(Target& target);
  absl::Status DrawBlended(const Target& target);
  absl::Status DrawCulled(const CulledBatches& culled);
  absl::Status DrawBatches(std::span<const Batch> batches, Pass pass);
  absl::Status DrawSky();
  // One quad for each item, whose floats are the attributes, four at a time.
  template <typename T>
  absl::Status DrawQuads(Effect effect, const std::vector<T>& items);
  absl::Status ResolveTiles(Target& target, std::span<const Rectangle> tiles);

  // A number that changes whenever a shape of `batches` may have the address of an earlier one.
  int64_t GenerationOf(std::span<const Batch> batches);
  void SetScene(const SceneBlock& scene) const;

  bool software_ = false;
  int max_size_ = 0;
  int max_samples_ = 0;
  Programs programs_;
  GpuModelCache models_;
  Targets targets_;
  TextPass text_;
  ShadowMaps shadow_maps_;
  StillBatches still_casters_;
  StillBatches still_scenery_;
  std::optional<Target> saved_scenery_;
  PanoramaTextures panoramas_;
  BehindGlass behind_glass_;
  FloorShadow floor_shadow_;
  TexelArray palette_;
  Object scene_{Object::Kind::kBuffer};
  PlanBuffers buffers_;
  TriangleCuller culler_;
  ScreenMesh screen_mesh_;
  SampleCuller sample_culler_;
  Object quads_{Object::Kind::kBuffer};
  Object effect_array_{Object::Kind::kVertexArray};

  // The arguments of the running Execute.
  const DrawList* list_ = nullptr;
  const Plan* plan_ = nullptr;
  std::vector<Blob> blobs_;  // Those of the plan that may show.
};

}  // namespace orrery::render
