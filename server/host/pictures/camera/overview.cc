#include "server/host/pictures/camera/overview.h"

#include <algorithm>

#include "sim/base/random.h"

namespace orrery::server {
namespace {

constexpr size_t kSampleSize = 2048;
// In radii of the typical entity: how large a crowd may be to be shown whole, and how far from its
// middle the camera stands otherwise.
constexpr double kLargestCrowd = 50;
constexpr double kCloseDistance = 46;

struct EntityBounds {
  Box box;  // In its own space.
  Transform transform;
  Sphere sphere;  // In the world.
};

std::vector<EntityBounds> BoundsOfEntities(const Observer& observer, std::span<const Slot> slots) {
  std::vector<EntityBounds> entities;
  const size_t stride = 1 + slots.size() / (2 * kSampleSize + 1);
  for (size_t i = 0; i < slots.size(); i += stride) {
    const ModelRef& model = observer.world().entity(slots[i]).model;
    if (model == nullptr || model->rig().box.empty()) continue;
    const Transform transform = observer.TransformOf(slots[i]);
    entities.push_back({model->rig().box, transform, transform * model->rig().sphere});
  }
  return entities;
}

template <typename Measure>
double Median(std::span<const EntityBounds> entities, Measure measure) {
  std::vector<double> values;
  values.reserve(entities.size());
  for (const EntityBounds& entity : entities) values.push_back(measure(entity.sphere));
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

bool IsGround(const EntityBounds& entity, double typical_radius) {
  const glm::dvec3 size = (entity.transform.ToMatrix() * entity.box).size();
  return entity.sphere.radius > 4 * typical_radius && size.y < std::min(size.x, size.z) / 4;
}

// A place among the entities, with some of them within `reach`.
glm::dvec3 MiddleOf(std::span<const EntityBounds> entities, double reach) {
  glm::dvec3 middle;
  for (int axis = 0; axis < 3; ++axis) {
    middle[axis] = Median(entities, [&](const Sphere& sphere) { return sphere.center[axis]; });
  }
  // Worlds are mostly built round the origin, which also keeps still while the crowd moves.
  if (std::hypot(middle.x, middle.z) < reach) middle.x = middle.z = 0;
  const auto distance = [&](const EntityBounds& each) {
    return glm::distance(each.sphere.center, middle);
  };
  const EntityBounds& nearest = *std::ranges::min_element(entities, {}, distance);
  return distance(nearest) < reach ? middle : nearest.sphere.center;
}

}  // namespace

std::vector<Slot> SampleOf(const World& world) {
  const EntityTable& entities = world.entities();
  std::vector<Slot> slots;
  if (entities.size() <= 2 * kSampleSize) {
    for (const auto& [id, slot] : entities.by_id()) slots.push_back(slot);
    return slots;
  }
  Random random(1);
  for (size_t tries = 0; slots.size() < kSampleSize && tries < 32 * kSampleSize; ++tries) {
    const auto slot = static_cast<Slot>(random.Below(entities.slot_count()));
    if (world.stamps(slot).id != 0) slots.push_back(slot);
  }
  return slots;
}

void IncludeSample(PastWorld& past) {
  std::vector<EntityId> ids = past.history().IdsDuring(past.moment(), past.moment(), 0, SIZE_MAX);
  if (ids.size() > 2 * kSampleSize) {
    for (size_t i = 0; i < kSampleSize; ++i) ids[i] = ids[i * ids.size() / kSampleSize];
    ids.resize(kSampleSize);
  }
  past.Include(ids);
}

Subject OverviewOf(const Observer& observer, std::span<const Slot> slots) {
  std::vector<EntityBounds> entities = BoundsOfEntities(observer, slots);
  if (entities.empty()) return {};
  const double typical = Median(entities, [](const Sphere& sphere) { return sphere.radius; });
  std::erase_if(entities, [&](const EntityBounds& entity) { return IsGround(entity, typical); });

  Subject whole;
  double largest = 0;
  for (const EntityBounds& entity : entities) {
    whole.Include(entity.box, entity.transform);
    largest = std::max(largest, entity.sphere.radius);
  }
  const double radius = SphereAround(whole.points).radius;
  if (typical == 0 || radius <= std::max(kLargestCrowd * typical, 3 * largest)) return whole;

  // From low down and looking a little above the crowd, so that the horizon gives it depth.
  const double distance = kCloseDistance * typical;
  const glm::dvec3 target = MiddleOf(entities, distance / 3) + glm::dvec3(0, distance / 13, 0);
  return {.points = {target}, .pitch_degrees = 10, .distance = distance};
}

Subject CloseUpOf(const Observer& observer, Slot slot) {
  const glm::dvec3 origin = observer.TransformOf(slot).position;
  std::vector<Slot> family = {slot};
  for (size_t i = 0; i < family.size() && family.size() < kSampleSize; ++i) {
    observer.world().entities().ForEachChild(family[i], [&](Slot child) {
      if (observer.Sees(child)) family.push_back(child);
    });
  }

  Subject subject = {.pitch_degrees = 15};
  Box box;
  for (const EntityBounds& entity : BoundsOfEntities(observer, family)) {
    const glm::dvec3 center = entity.sphere.center - origin;
    const double radius = entity.sphere.radius;
    const double reach = std::hypot(center.x, center.z) + radius;
    box.Include({{-reach, center.y - radius, -reach}, {reach, center.y + radius, reach}});
  }
  subject.Include(box.empty() ? Box{glm::dvec3(-2), glm::dvec3(2)} : box);
  return subject;
}

}  // namespace orrery::server
