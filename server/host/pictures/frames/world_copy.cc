#include "server/host/pictures/frames/world_copy.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "server/host/pictures/frames/label_copy.h"
#include "sim/world/entities/hidden_nodes.h"

namespace orrery::server {
namespace {

struct Candidate {
  Slot slot = 0;
  EntityId id = 0;
  Sphere bounds;
  Transform transform;
};

double AreaOnScreen(const Sphere& bounds, const render::Camera& camera) {
  const double area = bounds.radius * bounds.radius;
  if (camera.projection != render::Projection::kPerspective) return area;
  return area / (LengthSquared(bounds.center - camera.eye) + 1e-12);
}

void KeepLargestOnScreen(size_t count, const render::Camera& camera,
                         std::vector<Candidate>& visible) {
  const auto area = [&](const Candidate& each) { return AreaOnScreen(each.bounds, camera); };
  std::ranges::nth_element(visible, visible.begin() + count, std::greater(), area);
  visible.resize(count);
}

// Finds the `count` candidates that seem largest on screen without evaluating any root's motion: a
// mover is taken to stand in the middle of its envelope. Returns how many others are in reach.
// Points that have labels are kept too.
size_t Shortlist(const Observer& observer, std::span<const Slot> candidates,
                 const render::DrawList& list, size_t count, std::vector<Slot>& out) {
  constexpr size_t kCandidatesAhead = 8;
  const World& world = observer.world();
  const Frustum reach = list.Reach();
  std::vector<std::pair<float, Slot>> ranking;
  ranking.reserve(candidates.size());
  for (size_t i = 0; i < candidates.size(); ++i) {
    const Slot later = candidates[std::min(i + kCandidatesAhead, candidates.size() - 1)];
    world.entities().PrefetchPlacement(later);
    observer.PrefetchBounds(later);
    const Slot slot = candidates[i];
    const double model_radius = observer.ModelBoundsOf(slot).radius;
    const Entity& entity = world.entity(slot);
    if (model_radius == 0) {
      if (entity.traits->label) out.push_back(slot);
      continue;
    }
    const bool moving_root = world.IsMoving(slot) && entity.parent == kNoSlot;
    Sphere bounds = moving_root ? observer.LooseBoundsOf(slot) : observer.BoundsOf(slot);
    if (!Touches(reach, bounds)) continue;
    if (moving_root) {
      bounds.radius = model_radius * MaxComponent(glm::abs(entity.placement.transform.scale));
    }
    ranking.emplace_back(static_cast<float>(AreaOnScreen(bounds, list.camera)), slot);
  }
  count = std::min(count, ranking.size());
  std::ranges::nth_element(ranking, ranking.begin() + count, std::greater());
  for (size_t i = 0; i < count; ++i) out.push_back(ranking[i].second);
  return ranking.size() - count;
}

// A variant that is left from another model gives the usual materials.
int VariantOf(const Entity& entity) {
  const std::vector<std::string>& variants = entity.model->model->variants;
  const auto found = std::ranges::find(variants, entity.traits->variant);
  return found == variants.end() ? kNone : static_cast<int>(found - variants.begin());
}

}  // namespace

WorldCopy::WorldCopy(const Observer& observer, std::span<const Slot> candidates,
                     const render::DrawList& list, size_t limit, bool with_labels)
    : time_(observer.time()) {
  std::vector<Slot> shortlist;
  if (candidates.size() / 2 > limit) {
    left_out_ = static_cast<int>(Shortlist(observer, candidates, list, 2 * limit, shortlist));
    candidates = shortlist;
  }
  const Frustum reach = list.Reach();
  std::vector<Candidate> visible;
  visible.reserve(candidates.size());
  std::vector<Slot> labelled;
  observer.ForEachPrefetched(candidates, [&](Slot slot) {
    if (with_labels && observer.world().entity(slot).traits->label) labelled.push_back(slot);
    if (observer.world().entity(slot).model == nullptr) return;
    const Transform transform = observer.TransformOf(slot);
    const Sphere bounds = transform * observer.ModelBoundsOf(slot);
    if (Touches(reach, bounds))
      visible.push_back({slot, observer.world().entity(slot).id, bounds, transform});
  });
  if (visible.size() > limit) {
    left_out_ += static_cast<int>(visible.size() - limit);
    KeepLargestOnScreen(limit, list.camera, visible);
  }
  // Where surfaces coincide, the order of drawing decides. The octree's order would flicker, and
  // a past world has other slots.
  std::ranges::sort(visible, {}, &Candidate::id);

  instances_.reserve(visible.size());
  tints_.reserve(visible.size());
  bounds_.reserve(visible.size());
  for (const Candidate& candidate : visible) {
    Take(observer, candidate.slot, candidate.transform);
    bounds_.push_back(candidate.bounds);
  }
  labels_ = CopyLabels(observer, labelled, instances_, list);
}

void WorldCopy::Take(const Observer& observer, Slot slot, const Transform& transform) {
  const Entity& entity = observer.world().entity(slot);
  if (observer.ControllerOf(slot) != Controller()) {
    animations_.push_back({instances_.size(), observer.ResolvedControllerOf(slot)});
  }
  instances_.push_back({.model = entity.model->model,
                        .transform = transform,
                        .id = entity.id,
                        .hidden = HiddenNodesOf(entity),
                        .variant = VariantOf(entity)});
  models_.insert(entity.model);
  tints_.push_back(entity.traits->tint);
}

void WorldCopy::MoveInto(FrameContent& content) && {
  content.list.instances = std::move(instances_);
  for (size_t i = 0; i < tints_.size(); ++i) content.list.instances[i].tint = tints_[i].Linear();
  content.list.text.labels = std::move(labels_);
  content.models.assign(models_.begin(), models_.end());
  content.animations = std::move(animations_);
  content.pose_time = time_;
  content.instances_left_out = left_out_;
}

}  // namespace orrery::server
