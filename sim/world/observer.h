#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <span>

#include "sim/world/world.h"

namespace orrery {

// A session's own copy of an entity's controller.
struct PrivateController {
  ModelRef model;  // What the controller's indices refer to. It counts while the entity has it.
  Controller controller;
};

using PrivateControllers = absl::flat_hash_map<EntityId, PrivateController>;

// A world as one reader sees it: through that reader's private controllers, if any, and at any
// world time, by extrapolating the present parameters. It is valid until the world next changes.
class Observer {
 public:
  explicit Observer(const World& world, const PrivateControllers* controllers = nullptr,
                    std::optional<double> time = std::nullopt)
      : world_(&world), controllers_(controllers), time_(time.value_or(world.time())) {}

  const World& world() const { return *world_; }
  double time() const { return time_; }
  void SetTime(double time) { time_ = time; }

  // From now on only `slots` exist for this reader. They are sorted, and outlive it.
  void ConfineTo(std::span<const Slot> slots) { only_ = slots; }
  const std::optional<std::span<const Slot>>& confinement() const { return only_; }
  bool Sees(Slot slot) const { return !only_ || std::ranges::binary_search(*only_, slot); }
  // An entity that it does not see gives the same error as one that does not exist.
  absl::StatusOr<Slot> Find(const EntityKey& key) const;

  const Controller& ControllerOf(Slot slot) const;

  // In the world. It follows the joints of privately animated ancestors.
  Transform TransformOf(Slot slot) const;

  // Around all that its model may do, carried by its transform.
  Sphere BoundsOf(Slot slot) const;

  // These append the entities that it sees whose bounds touch a region, in no order, or that a ray
  // enters, nearest first. They go by the shared controllers.
  void Query(const Region& region, std::vector<Slot>& out) const;
  void Query(const Ray& ray, std::vector<Crossing>& out) const;
  // Returns false early, with `out` incomplete, if the region holds more than `max_candidates`.
  bool Query(const Region& region, std::vector<Slot>& out, size_t max_candidates) const;

  // Whether the entity, or an ancestor, hangs from a joint that is animated privately.
  bool IsPrivatelyPlaced(Slot slot) const;

 private:
  const Controller* PrivateControllerOf(const Entity& entity) const;

  const World* world_;
  const PrivateControllers* controllers_;
  double time_;
  std::optional<std::span<const Slot>> only_;
};

}  // namespace orrery
