#pragma once

#include <absl/functional/any_invocable.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "sim/nav/routes/planner.h"

namespace orrery::nav {

// Runs a job on another thread, or at once.
using Executor = std::function<void(absl::AnyInvocable<void()>)>;

// Plans one world's routes, and builds its tiles, away from the thread that ticks it. Only that
// thread calls it.
class PlanQueue {
 public:
  struct Order {
    uint32_t walker = 0;
    uint64_t ticket = 0;  // Comes back with the route.
    std::shared_ptr<const NavMesh> mesh;
    RouteRequest request;
    size_t attempts = 0;
  };

  struct Plan {
    uint32_t walker = 0;
    uint64_t ticket = 0;
    PlannedRoute route;
  };

  // It gives `executor` at most `max_jobs` at a time, and each is short of a whole backlog, so
  // worlds that share its threads take turns.
  PlanQueue(Executor executor, int max_jobs);
  ~PlanQueue();

  // Drops what waits, and has the jobs give up at their next tile. Take no plans afterwards.
  void Cancel();

  // It replaces an order of the same walker that is still waiting, so the queue is never longer
  // than there are walkers.
  void Add(Order order);
  void AddTile(std::shared_ptr<const NavMesh> mesh, const TileKey& key);
  // Sets to work on what has been added.
  void Start();

  // Whether no route is waiting or being planned.
  bool idle() const;
  // Calls `done` on any thread, once it is idle.
  void WhenIdle(absl::AnyInvocable<void()> done);
  // Those that are ready, in the order of their tickets.
  std::vector<Plan> TakePlans();

 private:
  class Shared;

  std::shared_ptr<Shared> shared_;
  bool added_ = false;
};

}  // namespace orrery::nav
