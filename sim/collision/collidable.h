#pragma once

#include <cstddef>
#include <string>

#include "sim/collision/body.h"
#include "sim/model/pose.h"
#include "sim/world/world.h"

namespace orrery {

// A copy of all that it takes to pose an entity and test its shape, as of one moment. The copy is
// cheap, so the costly tests can run on any thread while the world goes on changing.
struct Collidable {
  static Collidable Of(const World& world, Slot slot);

  // Posing and testing boxes cost time in proportion to this.
  size_t node_count() const { return model ? model->rig().skeleton.size() : 0; }
  // Empty for kNone.
  std::string NodeName(int node) const;

  Pose ComputePose() const;
  Body ComputeBody() const;

  Slot slot = kNoSlot;
  EntityId id = 0;
  std::string name;
  ModelRef model;  // Null for a point.
  Controller controller;
  Transform transform;  // In the world.
  Sphere bounds;
  double time = 0;
  HiddenNodes hidden;
};

}  // namespace orrery
