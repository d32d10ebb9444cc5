#include "server/host/pictures/frames/world_copy.h"

#include <algorithm>

namespace orrery::server {
namespace {

struct Candidate {
  Slot slot = 0;
  Sphere bounds;
  Transform transform;
};

void KeepLargestOnScreen(size_t count, const render::Camera& camera,
                         std::vector<Candidate>& visible) {
  const bool perspective = camera.projection == render::Projection::kPerspective;
  const auto size_squared = [&](const Candidate& candidate) {
    const Sphere& bounds = candidate.bounds;
    const double area = bounds.radius * bounds.radius;
    return perspective ? area / (LengthSquared(bounds.center - camera.eye) + 1e-12) : area;
  };
  std::ranges::nth_element(visible, visible.begin() + count, std::greater(), size_squared);
  visible.resize(count);
}

}  // namespace

WorldCopy::WorldCopy(const Observer& observer, std::span<const Slot> candidates,
                     const render::DrawList& list, size_t limit)
    : time_(observer.time()) {
  const Frustum reach = list.Reach();
  std::vector<Candidate> visible;
  visible.reserve(candidates.size());
  observer.ForEachPrefetched(candidates, [&](Slot slot) {
    if (observer.world().entity(slot).model == nullptr) return;
    const Transform transform = observer.TransformOf(slot);
    const Sphere bounds = transform * observer.ModelBoundsOf(slot);
    if (Touches(reach, bounds)) visible.push_back({slot, bounds, transform});
  });
  if (visible.size() > limit) {
    left_out_ = static_cast<int>(visible.size() - limit);
    KeepLargestOnScreen(limit, list.camera, visible);
  }
  // Where surfaces coincide, the order of drawing decides. The octree's order would flicker.
  std::ranges::sort(visible, {}, &Candidate::slot);

  instances_.reserve(visible.size());
  tints_.reserve(visible.size());
  bounds_.reserve(visible.size());
  for (const Candidate& candidate : visible) {
    Take(observer, candidate.slot, candidate.transform);
    bounds_.push_back(candidate.bounds);
  }
}

void WorldCopy::Take(const Observer& observer, Slot slot, const Transform& transform) {
  const Entity& entity = observer.world().entity(slot);
  if (observer.ControllerOf(slot) != Controller()) {
    animations_.push_back({instances_.size(), observer.ResolvedControllerOf(slot)});
  }
  instances_.push_back({.model = entity.model->model, .transform = transform, .id = entity.id});
  models_.insert(entity.model);
  tints_.push_back(entity.traits->tint);
}

void WorldCopy::MoveInto(FrameContent& content) && {
  content.list.instances = std::move(instances_);
  for (size_t i = 0; i < tints_.size(); ++i) content.list.instances[i].tint = tints_[i].Linear();
  content.models.assign(models_.begin(), models_.end());
  content.animations = std::move(animations_);
  content.pose_time = time_;
  content.instances_left_out = left_out_;
}

}  // namespace orrery::server
