#include "render/plan/planner.h"

#include <algorithm>

#include "render/plan/batcher.h"
#include "render/plan/blobs.h"
#include "render/plan/detail.h"
#include "render/plan/floor.h"
#include "render/plan/layers.h"
#include "render/plan/overlay.h"
#include "render/plan/screen.h"
#include "render/plan/shading_rate.h"
#include "render/plan/shadows.h"
#include "render/plan/triangle_culler.h"

namespace orrery::render {
namespace {

// Scene space to clip space. The near and far planes close in on what is there, which makes depth
// finer.
glm::mat4 ToClip(const DrawList& list, const PosedList& posed_list) {
  Camera camera = list.camera;
  camera.eye = glm::dvec3(0);
  const glm::vec3 forward = camera.forward();
  // A point in view is at least this share of its distance deep.
  const double slant =
      camera.projection == Projection::kOrthographic
          ? 0
          : 1 / std::hypot(1.0, camera.HeightAt(1) / 2, camera.HeightAt(1) / 2 * list.aspect());
  double near = camera.far;
  double far = camera.near;
  for (const PosedInstance& posed : posed_list.instances) {
    if (!posed.in_view) continue;
    near = std::min(
        near, std::max<double>(posed.extent.Nearest(forward), posed.extent.Distance() * slant));
    far = std::max<double>(far, posed.extent.Farthest(forward));
  }
  near = std::max(camera.near, near * 0.9);
  far = std::min(camera.far, far * 1.1);
  if (near < far) {
    camera.near = near;
    camera.far = far;
  }
  return camera.ProjectionMatrix(list.aspect()) * camera.ViewMatrix();
}

Rectangle Covered(const DrawList& list, const PosedList& posed_list, const Plan& plan) {
  constexpr size_t kMostInstances = 16;  // More than these fill the picture, as a rule.
  constexpr float kMarginPixels = 2;     // Lines and points have a width.
  if (!plan.models_only || posed_list.instances.size() > kMostInstances) {
    return {0, 0, list.width, list.height};
  }
  const glm::vec2 size(list.width, list.height);
  glm::vec2 min = size;
  glm::vec2 max(0);
  for (const PosedInstance& posed : posed_list.instances) {
    for (const PosedPrimitive& primitive : posed_list.PrimitivesOf(posed)) {
      if (!primitive.in_view) continue;
      const glm::vec4 sides = OnScreen(plan.to_clip, primitive.extent);
      min = glm::min(min, (glm::vec2(sides.x, -sides.w) + 1.0F) * 0.5F * size - kMarginPixels);
      max = glm::max(max, (glm::vec2(sides.z, -sides.y) + 1.0F) * 0.5F * size + kMarginPixels);
    }
  }
  const glm::ivec2 first = glm::max(min, glm::vec2(0));
  const glm::ivec2 last = glm::max(glm::ivec2(glm::min(glm::ceil(max), size)), first);
  return {first.x, first.y, last.x - first.x, last.y - first.y};
}

void BatchView(const DrawList& list, const PosedList& posed_list, Batcher& batcher, Plan& plan) {
  const glm::vec3 forward = list.camera.forward();
  const auto add = [&](bool blended) {
    for (const PosedInstance& posed : posed_list.instances) {
      for (const PosedPrimitive& primitive : posed_list.PrimitivesOf(posed)) {
        if (!primitive.in_view) continue;
        if (blended != (list.output == Output::kColor && batcher.IsBlended(primitive))) continue;
        // Going by its far side draws the ground after what stands on it and hides it.
        batcher.Add(
            primitive, primitive.level,
            blended ? BlendingDepth(primitive, forward) : primitive.extent.Farthest(forward),
            ChooseShadingRate(list, primitive));
        plan.triangles += primitive.shape->TrianglesAt(primitive.level);
      }
    }
  };
  plan.triangles = 0;
  add(/*blended=*/false);
  plan.opaque = batcher.TakeFrontToBack();
  add(/*blended=*/true);
  plan.blended = batcher.TakeBackToFront();
  SplitIntoLayers(list, plan);
}

}  // namespace

const Plan& Planner::PlanFor(const DrawList& list) {
  FindModelInfos(list);
  plan_.instances_over_budget = PoseWithinBudget(list, posed_list_, plan_.palette);
  plan_.instances_drawn = std::ranges::count_if(posed_list_.instances, &PosedInstance::in_view);
  plan_.to_clip = ToClip(list, posed_list_);

  plan_.copies.clear();
  Batcher batcher(list, plan_.copies);
  BatchView(list, posed_list_, batcher, plan_);
  plan_.crowded = TriangleCuller::IsWorthwhile(list, posed_list_);
  plan_.shadows = list.HasSunShadows() ? PlanSunShadows(list, posed_list_, batcher) : SunShadows{};
  plan_.floor = PlanFloor(list, posed_list_, batcher);

  plan_.blobs.clear();
  if (list.IsLit() && list.quality.shadows == Shadows::kBlob) {
    PlanBlobs(list, posed_list_, plan_.to_clip, plan_.blobs);
  }
  plan_.strokes.clear();
  if (list.output == Output::kColor) PlanOverlays(list, posed_list_, plan_.to_clip, plan_.strokes);
  const bool has_sky =
      list.output == Output::kColor && list.environment.background == Background::kSky;
  plan_.models_only = !has_sky && !plan_.floor && plan_.strokes.empty();
  plan_.covered = Covered(list, posed_list_, plan_);
  return plan_;
}

void Planner::FindModelInfos(const DrawList& list) {
  model_infos_.DropDead();
  posed_list_.model_infos.clear();
  for (const Instance& instance : list.instances) {
    auto& infos = model_infos_[instance.model];
    if (!infos) infos = std::make_unique<std::map<int, ModelInfo>>();
    const auto info = infos->try_emplace(instance.variant, *instance.model, instance.variant).first;
    posed_list_.model_infos.push_back(&info->second);
  }
}

}  // namespace orrery::render
