#pragma once

#include <absl/container/flat_hash_map.h>

#include <vector>

#include "sim/world/entities/transaction.h"
#include "sim/world/speedometer.h"
#include "sim/world/timer_table.h"

namespace orrery {

// Writes each entity's speed into its locomotion, whenever that speed changes by enough to matter.
//
// A command or a system changes a speed in a transaction, and the controller changes in the same
// one. A path, a glide or a sample that ends by itself has a timer. So a steady walker costs
// nothing.
class GaitSystem {
 public:
  explicit GaitSystem(double tick_hz) : tick_hz_(tick_hz) {}

  // Adds to a transaction that is about to commit what its changes mean for locomotions.
  void Follow(Transaction& transaction, double now);
  // The same for the speeds that have changed by themselves up to `now`.
  void FollowDue(Transaction& transaction, double now);

  // For entities that come from a store. They stay as they are until FollowDue.
  void Adopt(const Transaction& transaction, double now);
  void Forget(Slot slot);

 private:
  struct Walker {
    Speedometer speedometer;
    double due = kNever;  // When its speed may next change by itself.
  };

  // Starts or stops following an entity whose controller has changed. Returns whether it is
  // followed.
  bool Track(const Entity& entity, Slot slot, double now);
  void Update(Transaction& transaction, Slot slot, double time);

  double tick_hz_;
  absl::flat_hash_map<Slot, Walker> walkers_;  // The entities that have a locomotion.
  TimerTable timers_;
  std::vector<Slot> pending_;  // Kept between calls for its memory.
};

}  // namespace orrery
