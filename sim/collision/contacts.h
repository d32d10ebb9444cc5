#pragma once

#include <absl/status/status.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "sim/anim/posing.h"
#include "sim/collision/body.h"
#include "sim/collision/collider_groups.h"
#include "sim/collision/overlap.h"
#include "sim/world/observer.h"

namespace orrery {

// Which of one world's colliders touch, as Overlap would say. A world has one, which belongs to its
// writer.
class Contacts {
 public:
  struct Options {
    // --max-contact-pairs: those that touch, and those near enough to be tested in one update.
    size_t max_pairs = 250'000;
  };

  Contacts() = default;
  explicit Contacts(const Options& options) : options_(options) {}

  // Raises an event for each contact that has ended since the last call, then one for each that has
  // begun, both in order of the entities' ids. The older entity of the two comes first. A contact
  // also ends when an entity is despawned or stops being a collider. Two colliders touch only
  // if the CollisionFilter of each admits the other.
  //
  // A collider at rest costs nothing. Those that have changed or are animating are moved in an
  // octree of the colliders, and only those with a collider nearby are posed. Once the arrays have
  // grown, only a new contact allocates.
  //
  // Past `max_pairs` it fails, and contacts between colliders stay as they are until a later call
  // succeeds.
  absl::Status Update(World& world);

  size_t size() const { return touching_.size(); }
  // How many entities the last update gave a shape.
  size_t posed_count() const { return posed_.size(); }

 private:
  // The older entity is first.
  struct Pair {
    std::pair<EntityId, EntityId> ids;
    Slot slot = kNoSlot;
    Slot other = kNoSlot;
    bool touches = false;
    NodePair nodes;  // The first that touch.
  };

  // With the names, which an end has to give after a despawn.
  struct Contact {
    Pair pair;
    std::string name;
    std::string other_name;
  };

  // What one update knows about a slot.
  struct SlotState {
    bool active = false;
    bool searches = false;  // It is one of `searchers_`.
    bool posed = false;
    uint32_t body = 0;
  };

  void FindActive(const World& world);
  void UpdateBounds(const World& world);
  bool FindCandidates(const World& world);
  void FindCandidatesOf(const World& world, Slot slot);
  void PoseCandidates(const World& world);
  void TestCandidates(const World& world);
  void EndContacts(World& world);
  void BeginContacts(World& world);
  ContactPoint PointOf(const World& world, const Pair& pair) const;
  static void Raise(World& world, Event::Kind kind, const Contact& contact,
                    const ContactPoint* point = nullptr);
  void Remember(const World& world);
  bool AreColliders(const World& world, const Pair& pair) const;
  bool IsActive(const Pair& pair) const {
    return states_[pair.slot].active || states_[pair.other].active;
  }

  Options options_;
  std::vector<Contact> touching_;  // By ids.
  uint64_t revision_ = 0;          // The world's, at the last update that succeeded.
  std::vector<bool> changing_;     // By slot: whether a collider still moved or animated then.
  std::vector<Slot> awake_;        // The colliders that may have changed since then, in order.

  TransformCache transforms_;
  Octree octree_;  // The colliders alone, by their exact bounds.
  ColliderGroups groups_;

  // Kept between updates for their memory.
  std::vector<SlotState> states_;  // By slot.
  std::vector<Slot> active_;
  std::vector<Slot> searchers_;  // Those that look for their neighbours.
  std::vector<Slot> nearby_;
  std::vector<Pair> candidates_;
  std::vector<Slot> posed_;
  std::vector<Body> bodies_;  // For each of `posed_`.
  std::vector<PoseJob> jobs_;
  std::vector<Controller> resolved_;  // Of those of `posed_` that have constraints.
  std::vector<glm::mat4> matrices_;
  std::vector<Contact> merged_;
};

}  // namespace orrery
