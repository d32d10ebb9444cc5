#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/functional/any_invocable.h>

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "sim/nav/plan_queue.h"
#include "sim/nav/solid_tracker.h"
#include "sim/nav/walkers/walker.h"
#include "sim/world/timer_table.h"

namespace orrery::nav {

// The system that makes one world's agents walk. Its only output is commits and events, so storage,
// history and replication know nothing of it. It belongs to the world's writer.
//
// An agent gets a turn when its task needs one, and up to ten times a second while another is near.
// So one that walks a route alone costs next to nothing, and what happens does not depend on who
// looks.
class Navigator {
 public:
  // How a tick deals with a tile that is not in memory.
  enum class Pacing : uint8_t {
    kRealTime,  // It has the tile built, and the agents that need it wait.
    kStepped,   // It builds the tile itself, so the outcome does not depend on any timing.
  };

  // `world` outlives it. The jobs that `executor` gets do not refer to either.
  Navigator(World& world, Executor executor, int max_jobs = 1);

  // Takes note of the commands so far, and asks for the routes that they need. Returns whether all
  // routes are ready. For the same outcome each time, tick only when they are.
  bool Prepare();
  // Calls `done`, on any thread, once they are.
  void WhenPrepared(absl::AnyInvocable<void()> done) { queue_.WhenIdle(std::move(done)); }

  // For a world that will never tick again.
  void Cancel() { queue_.Cancel(); }

  // A tick calls these around World::Advance. The first starts what commands have asked for at the
  // time of those commands. Each appends the entities that it has changed.
  void BeforeAdvance(Pacing pacing, std::vector<EntityId>& touched);
  void AfterAdvance(Pacing pacing, std::vector<EntityId>& touched);

  // The mesh of the solids as they are now.
  const std::shared_ptr<const NavMesh>& Mesh();

  // Where a straight walk from `from` to `to` ends: on the ground, and short of any wall. That is
  // `to` itself in a world without solids, and `from` if that is not on the ground. It has the
  // tiles around built ahead, and builds a tile itself only if that has come too late.
  glm::dvec3 Walk(const glm::dvec3& from, const glm::dvec3& to);

  size_t agent_count() const { return by_slot_.size(); }
  // How many turns agents have taken in all.
  uint64_t turn_count() const { return turn_count_; }

 private:
  // Where the solids changed, before the ticket after `last_ticket` was given out.
  struct GroundChange {
    uint64_t last_ticket = 0;
    std::vector<Rectangle> areas;
  };

  void NoticeSolids();
  void NoticeAgents();
  void Forget(Slot slot);
  void Request(uint32_t index, std::optional<RouteRequest> request);
  void DeliverPlans();
  void RunTurns(Pacing pacing, std::vector<EntityId>& touched);
  void TakeTurns(Pacing pacing);
  void PrefetchTurns(std::span<const uint32_t> group) const;
  void Schedule(uint32_t index, TurnResult& result);
  void RaiseEvents(const Walker& walker, const TurnResult& result);
  void WakeAt(uint32_t index, double time);
  double RegularTurnTime(uint32_t index, uint64_t skipped_turns) const;

  World& world_;
  const uint64_t ticks_in_turn_;
  SolidTracker solids_;
  PlanQueue queue_;
  Crowd crowd_;
  TileMap tiles_;  // Of the present mesh: those that turns have used.

  // By a walker's index, which is used again after it has gone.
  std::vector<std::optional<Walker>> walkers_;
  std::vector<uint64_t> tickets_;  // Of the route that each waits for.
  TimerTable turn_times_;
  std::vector<uint32_t> free_;
  absl::flat_hash_map<Slot, uint32_t> by_slot_;

  uint64_t last_ticket_ = 0;
  std::deque<GroundChange> ground_changes_;  // Since the oldest route that is being planned.
  uint64_t seen_revision_ = 0;
  uint64_t turn_count_ = 0;

  // Kept between ticks for their memory.
  std::vector<Slot> changed_;
  std::vector<uint32_t> due_;
  std::vector<TurnResult> results_;  // For each of `due_`.
};

}  // namespace orrery::nav
