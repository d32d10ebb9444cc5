#pragma once

#include <absl/container/node_hash_map.h>
#include <absl/status/status.h>

#include <cstdint>
#include <utility>
#include <vector>

#include "sim/base/large_vector.h"
#include "sim/spatial/envelope_index.h"
#include "sim/world/entities/entity_table.h"
#include "sim/world/motion/envelope.h"
#include "sim/world/timer_table.h"

namespace orrery {

class Workers;

// How an entity's world transform depends on time.
enum class Mobility : uint8_t {
  kFixed,    // Not at all.
  kStopped,  // Not from now on, though its parameters place it elsewhere in the past.
  kMoving,
};

// What a world knows of where its entities are, without evaluating their motions: the transform of
// each one at rest, and an envelope around each one that moves. Readers go through an Observer.
//
// A mover needs attention only when it comes to rest or its envelope runs out, and a short loop's
// envelope never does. So a tick costs nothing for the movers that nobody looks at.
class MotionIndex {
 public:
  // `entities` outlives this. The index changes them only to drop glides that have finished.
  MotionIndex(EntityTable& entities, const OctreeOptions& options);

  // Makes room for every slot of the table.
  void Grow();
  void Remove(Slot slot);
  // After the entity's model or controller has changed, and before Place.
  void RefreshModelBounds(Slot slot);
  // After it or an ancestor has changed; parents first. Returns whether it has started or stopped
  // moving, or rests in another place. After commands, call Commit before the index is read.
  bool Place(Slot slot, double now);
  void Commit(double now, Workers& workers);

  // Appends the entities that have to be placed again by `now`.
  void TakeDue(double now, std::vector<Slot>& due) { timers_.TakeDue(now, due); }

  Mobility mobility(Slot slot) const { return mobilities_[slot]; }
  size_t moving_count() const { return moving_count_; }
  uint32_t depth(Slot slot) const { return slot < depths_.size() ? depths_[slot] : 0; }
  // In the world, of an entity that is not moving.
  const Transform& rest_transform(Slot slot) const { return rest_transforms_[slot]; }
  // In model space, around all that the model may do under its controller.
  const Sphere& model_bounds(Slot slot) const { return *shapes_[slot].model_bounds; }
  // Of its bounds in the world, from now on.
  Drift drift(Slot slot) const { return {shapes_[slot].speed, shapes_[slot].sway}; }
  void PrefetchShape(Slot slot) const { Prefetch(shapes_[slot]); }
  const EnvelopeIndex& envelopes() const { return envelopes_; }

  // Checks what is known of one entity against its parameters, slowly.
  absl::Status Validate(Slot slot, double now) const;

 private:
  struct Shape {
    const Sphere* model_bounds = nullptr;  // Usually the rig's own.
    float speed = 0;
    float sway = 0;
  };

  // How long an envelope holds.
  struct Expiry {
    double time = kNever;  // When it has to be renewed.
    double speed = 0;      // How fast the entity can leave it. It is 0 for a permanent one.
  };

  // When its own placement, and the joint that it hangs from, come to rest.
  double OwnRestTime(const Entity& entity) const;
  Mobility MobilityOf(const Entity& entity, double now) const;
  bool SetMobility(Slot slot, Mobility mobility);
  bool SetRestTransform(Slot slot, const Transform& transform);
  void PutExact(Slot slot);
  // It changes only that entity's Shape, so threads can share the work for many.
  std::pair<Sphere, Expiry> ChooseEnvelope(Slot slot, double now);
  void PutEnvelope(Slot slot, const Sphere& envelope, const Expiry& expiry);
  void PutNewEnvelopes(double now, Workers& workers);
  TransformEnvelope TransformEnvelopeOf(Slot slot, const TimeSpan& span) const;

  EntityTable& entities_;

  // By slot.
  std::vector<Mobility> mobilities_;
  LargeVector<Transform> rest_transforms_;
  LargeVector<Shape> shapes_;
  std::vector<uint32_t> depths_;  // Empty until an entity has a parent.

  absl::node_hash_map<Slot, Sphere> enlarged_bounds_;
  EnvelopeIndex envelopes_;
  TimerTable timers_;
  size_t moving_count_ = 0;
  std::vector<Slot> displaced_;   // Fixed entities whose bounds wait for Commit.
  std::vector<Slot> new_movers_;  // Entities whose first envelopes wait for Commit.
};

}  // namespace orrery
