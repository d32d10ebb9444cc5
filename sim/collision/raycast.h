#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sim/collision/collidable.h"
#include "sim/collision/sweep.h"
#include "sim/world/world.h"

namespace orrery {

struct RaycastOptions {
  TagFilter tags;
  Slot ignore = kNoSlot;
  bool triangles = false;  // Tests the deformed triangles, from both sides, instead of the boxes.
  size_t max_hits = 1;
  std::function<bool(Slot)> exists;  // If given, the ray passes through all others.
  // Sweeps this, with its middle on the ray. The ray's `radius` is then at least its reach.
  std::optional<Capsule> capsule;
};

struct RayHit {
  Slot slot = kNoSlot;
  int node = 0;  // Of a skinned triangle, the joint that moves the point most.
  double distance = 0;
  glm::dvec3 point{0};
  glm::dvec3 normal{0};  // A unit vector, on the side that the ray comes from.
  // Copies, which stay valid when the world changes.
  EntityId entity_id = 0;
  std::string entity_name;
  std::string node_name;
};

// The first place where `ray` meets each entity in its present pose, nearest first. It passes
// through entities without a model, and out of a box in which it starts.
std::vector<RayHit> Raycast(const World& world, const Ray& ray, const RaycastOptions& options = {});

// The same in two stages, so that a costly ray does not hold up its world. Only the first stage
// reads the world.
class StagedRaycast {
 public:
  // Tests the boxes of the nearest entities, for as long as that takes posing no more than
  // `max_nodes` nodes, and copies the other entities that might still be hit. It tests no
  // triangles.
  StagedRaycast(const World& world, const Ray& ray, const RaycastOptions& options,
                size_t max_nodes);

  // Whether the first stage has left entities for the second to test.
  bool has_untested() const { return !untested_.empty(); }
  // The second stage, for any thread.
  std::vector<RayHit> Finish() &&;

 private:
  bool CouldBeAmongHits(const Sphere& bounds) const;
  void Test(const Collidable& entity);

  Ray ray_;
  std::optional<Capsule> capsule_;
  bool triangles_;
  size_t max_hits_;
  std::vector<Collidable> untested_;  // In the order in which the ray enters their bounds.
  std::vector<RayHit> hits_;
};

}  // namespace orrery
