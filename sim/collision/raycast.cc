#include "sim/collision/raycast.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <tuple>
#include <utility>

#include "sim/collision/triangles.h"
#include "sim/world/observer.h"

namespace orrery {
namespace {

// The corners of a box around what fills a sphere stand out of it by less than this many radii.
constexpr double kCornerReach = 0.75;
// A sweep takes several steps against each box, so its nodes count this many times.
constexpr size_t kSweepCost = 16;

std::optional<NodeHit> HitBoxes(const Ray& ray, const Body& body) {
  std::optional<NodeHit> nearest;
  for (const Body::Piece& piece : body.pieces()) {
    const std::optional<SurfaceHit> hit = Hit(ray, piece.box);
    if (hit && (!nearest || hit->distance < nearest->surface.distance))
      nearest = {piece.node, *hit};
  }
  return nearest;
}

std::optional<NodeHit> SweepBoxes(const Capsule& capsule, const Ray& ray, const Body& body) {
  std::optional<NodeHit> nearest;
  for (const Body::Piece& piece : body.pieces()) {
    const std::optional<SweepHit> hit = Sweep(capsule, ray, piece.box);
    if (hit && (!nearest || hit->surface.distance < nearest->surface.distance)) {
      nearest = {piece.node, hit->surface, hit->point};
    }
  }
  return nearest;
}

std::optional<NodeHit> SweepEntity(const Capsule& capsule, const Ray& ray, const Collidable& entity,
                                   bool triangles) {
  if (!triangles) return SweepBoxes(capsule, ray, entity.ComputeBody());
  return Sweep(capsule, ray, *entity.model->model, entity.ComputePose(),
               entity.transform.ToMatrix());
}

std::optional<NodeHit> HitEntity(const Ray& ray, const Collidable& entity, bool triangles) {
  if (!triangles) return HitBoxes(ray, entity.ComputeBody());
  return Hit(ray, *entity.model->model, entity.ComputePose(), entity.transform.ToMatrix());
}

// Ties go to the older entity, which does not depend on how slots were reused.
bool IsNearerHit(const RayHit& a, const RayHit& b) {
  return std::tie(a.distance, a.entity_id) < std::tie(b.distance, b.entity_id);
}

}  // namespace

std::vector<RayHit> Raycast(const World& world, const Ray& ray, const RaycastOptions& options) {
  return StagedRaycast(world, ray, options, SIZE_MAX).Finish();
}

StagedRaycast::StagedRaycast(const World& world, const Ray& ray, const RaycastOptions& options,
                             size_t max_nodes)
    : ray_(ray),
      capsule_(options.capsule),
      triangles_(options.triangles),
      max_hits_(options.max_hits) {
  if (max_hits_ == 0) return;
  std::vector<Crossing> crossings;
  const Observer observer(world);
  observer.Query(ray, crossings);

  size_t nodes = 0;
  for (const Crossing& crossing : crossings) {
    const Slot slot = crossing.slot;
    if (!CouldBeAmongHits(observer.BoundsOf(slot))) continue;
    const Entity& entity = world.entity(slot);
    if (slot == options.ignore || !entity.model || !options.tags.Admits(*entity.traits)) continue;
    if (options.exists && !options.exists(slot)) continue;

    Collidable copy = Collidable::Of(world, slot);
    nodes += copy.node_count() * (capsule_ ? kSweepCost : 1);
    if (triangles_ || nodes > max_nodes) {
      untested_.push_back(std::move(copy));
    } else {
      Test(copy);
    }
  }
}

std::vector<RayHit> StagedRaycast::Finish() && {
  for (const Collidable& entity : untested_) {
    if (CouldBeAmongHits(entity.bounds)) Test(entity);
  }
  return std::move(hits_);
}

bool StagedRaycast::CouldBeAmongHits(const Sphere& bounds) const {
  if (hits_.size() < max_hits_) return true;
  const double middle = glm::dot(bounds.center - ray_.origin, ray_.direction);
  return middle - (1 + kCornerReach) * bounds.radius - ray_.radius <= hits_.back().distance;
}

void StagedRaycast::Test(const Collidable& entity) {
  const std::optional<NodeHit> found = capsule_ ? SweepEntity(*capsule_, ray_, entity, triangles_)
                                                : HitEntity(ray_, entity, triangles_);
  if (!found) return;
  const auto [distance, normal] = found->surface;
  RayHit hit{.slot = entity.slot,
             .node = found->node,
             .distance = distance,
             .point = found->point.value_or(ray_.origin + ray_.direction * distance),
             .normal = normal + 0.0,  // Adding zero turns -0, which JSON would show, into 0.
             .entity_id = entity.id,
             .entity_name = entity.name,
             .node_name = entity.NodeName(found->node)};
  const auto position = std::ranges::upper_bound(hits_, hit, IsNearerHit);
  hits_.insert(position, std::move(hit));
  if (hits_.size() > max_hits_) hits_.pop_back();
}

}  // namespace orrery
