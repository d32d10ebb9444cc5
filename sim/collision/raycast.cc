#include "sim/collision/raycast.h"

#include <algorithm>
#include <optional>
#include <tuple>

#include "sim/anim/posing.h"
#include "sim/collision/body.h"
#include "sim/collision/triangles.h"
#include "sim/world/observer.h"

namespace orrery {
namespace {

// The corners of a box around what fills a sphere stand out of it by less than this many radii.
constexpr double kCornerReach = 0.75;

std::optional<NodeHit> HitBoxes(const World& world, Slot slot, const Ray& ray) {
  std::optional<NodeHit> nearest;
  const Body body = Body::Of(world, slot);
  for (const Body::Piece& piece : body.pieces()) {
    const std::optional<SurfaceHit> hit = Hit(ray, piece.box);
    if (hit && (!nearest || hit->distance < nearest->surface.distance))
      nearest = {piece.node, *hit};
  }
  return nearest;
}

std::optional<NodeHit> HitTriangles(const World& world, Slot slot, const Ray& ray) {
  const Entity& entity = world.entity(slot);
  return Hit(ray, *entity.model->model,
             PoseOf(entity.model->rig(), entity.controller, world.time()),
             Observer(world).TransformOf(slot).ToMatrix());
}

// Whether the entity could be hit sooner than `distance`.
bool CouldBeat(const Ray& ray, const Sphere& bounds, double distance) {
  const double middle = glm::dot(bounds.center - ray.origin, ray.direction);
  return middle - (1 + kCornerReach) * bounds.radius <= distance;
}

}  // namespace

std::vector<RayHit> Raycast(const World& world, const Ray& ray, const RaycastOptions& options) {
  std::vector<RayHit> hits;
  if (options.max_hits == 0) return hits;
  std::vector<Crossing> crossings;
  const Observer observer(world);
  observer.Query(ray, crossings);

  // Ties go to the older entity, which does not depend on how slots were reused.
  const auto nearer = [&](const RayHit& a, const RayHit& b) {
    return std::tie(a.distance, world.entity(a.slot).id) <
           std::tie(b.distance, world.entity(b.slot).id);
  };
  for (const Crossing& crossing : crossings) {
    const Slot slot = crossing.slot;
    const bool full = hits.size() == options.max_hits;
    if (full && !CouldBeat(ray, observer.BoundsOf(slot), hits.back().distance)) continue;
    const Entity& entity = world.entity(slot);
    if (slot == options.ignore || !entity.model || !options.tags.Admits(*entity.traits)) continue;
    if (options.exists && !options.exists(slot)) continue;

    const std::optional<NodeHit> found =
        options.triangles ? HitTriangles(world, slot, ray) : HitBoxes(world, slot, ray);
    if (!found) continue;
    const auto [distance, normal] = found->surface;
    // Adding zero turns -0, which JSON would show, into 0.
    const RayHit hit{slot, found->node, distance, ray.origin + ray.direction * distance,
                     normal + 0.0};
    hits.insert(std::ranges::upper_bound(hits, hit, nearer), hit);
    if (full) hits.pop_back();
  }
  return hits;
}

}  // namespace orrery
