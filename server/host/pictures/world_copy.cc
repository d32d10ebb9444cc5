#include "server/host/pictures/world_copy.h"

#include <algorithm>

namespace orrery::server {
namespace {

struct Sighting {
  Slot slot = 0;
  Sphere bounds;
};

void KeepLargestOnScreen(size_t count, const render::Camera& camera,
                         std::vector<Sighting>& sightings) {
  const bool perspective = camera.projection == render::Projection::kPerspective;
  const auto size_squared = [&](const Sighting& sighting) {
    const Sphere& bounds = sighting.bounds;
    const double area = bounds.radius * bounds.radius;
    return perspective ? area / (LengthSquared(bounds.center - camera.eye) + 1e-12) : area;
  };
  std::ranges::nth_element(sightings, sightings.begin() + count, std::greater(), size_squared);
  sightings.resize(count);
}

}  // namespace

WorldCopy::WorldCopy(const Observer& observer, std::span<const Slot> candidates,
                     const render::DrawList& list, size_t limit)
    : time_(observer.time()) {
  const Frustum reach = list.Reach();
  std::vector<Sighting> sightings;
  sightings.reserve(candidates.size());
  for (const Slot slot : candidates) {
    if (observer.world().entity(slot).model == nullptr) continue;
    const Sphere bounds = observer.BoundsOf(slot);
    if (Touches(reach, bounds)) sightings.push_back({slot, bounds});
  }
  if (sightings.size() > limit) {
    left_out_ = static_cast<int>(sightings.size() - limit);
    KeepLargestOnScreen(limit, list.camera, sightings);
  }
  // Where surfaces coincide, the order of drawing decides. The octree's order would flicker.
  std::ranges::sort(sightings, {}, &Sighting::slot);

  instances_.reserve(sightings.size());
  tints_.reserve(sightings.size());
  bounds_.reserve(sightings.size());
  for (const Sighting& sighting : sightings) {
    Take(observer, sighting.slot);
    bounds_.push_back(sighting.bounds);
  }
}

void WorldCopy::Take(const Observer& observer, Slot slot) {
  const Entity& entity = observer.world().entity(slot);
  const Controller& controller = observer.ControllerOf(slot);
  if (controller != Controller()) actors_.push_back({instances_.size(), controller});
  instances_.push_back(
      {.model = entity.model->model, .transform = observer.TransformOf(slot), .id = entity.id});
  models_.insert(entity.model);
  tints_.push_back(entity.traits->tint);
}

void WorldCopy::MoveInto(Scene& scene) && {
  scene.list.instances = std::move(instances_);
  for (size_t i = 0; i < tints_.size(); ++i) scene.list.instances[i].tint = tints_[i].Linear();
  scene.models.assign(models_.begin(), models_.end());
  scene.actors = std::move(actors_);
  scene.pose_time = time_;
  scene.instances_left_out = left_out_;
}

}  // namespace orrery::server
