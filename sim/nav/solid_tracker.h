#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>

#include <memory>
#include <vector>

#include "sim/nav/mesh/nav_mesh.h"
#include "sim/world/timer_table.h"
#include "sim/world/world.h"

namespace orrery::nav {

// Keeps a NavMesh in step with a world's solid entities.
//
// A solid that is on its way somewhere, such as a door that slides, blocks both the place where it
// set out and the place where it will stop. One that never stops stays where it set out.
class SolidTracker {
 public:
  explicit SolidTracker(const WorldOptions& options)
      : mesh_(std::make_shared<const NavMesh>(options.navigation, options.limits)) {}

  const std::shared_ptr<const NavMesh>& mesh() const { return mesh_; }

  // Makes a new mesh if any solid has changed, and returns the areas in which walking may differ.
  std::vector<Rectangle> Update(World& world);

 private:
  void Replace(Slot slot, const World& world, std::vector<Rectangle>& changes);

  std::shared_ptr<const NavMesh> mesh_;
  absl::flat_hash_map<Slot, EntityId> ids_;
  absl::btree_map<EntityId, std::shared_ptr<const Solid>> solids_;
  TimerTable rest_times_;
  std::vector<Slot> changed_;  // Kept between updates for its memory.
};

}  // namespace orrery::nav
