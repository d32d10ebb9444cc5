#pragma once

#include <absl/container/inlined_vector.h>

#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "sim/nav/avoidance/avoidance.h"
#include "sim/nav/avoidance/right_of_way.h"
#include "sim/nav/walkers/route_progress.h"
#include "sim/world/world.h"

namespace orrery::nav {

// What a walker reads in its turn. None of it changes meanwhile, so turns can run in parallel.
struct TurnContext {
  const World& world;
  const Crowd& crowd;
  MeshQuery& query;
  double now = 0;
  double turn_seconds = 0;  // Between two turns of a walker that has others near.
};

// What a turn asks of the Navigator.
struct TurnResult {
  std::optional<Placement> placement;
  std::optional<Sparse<Agent>> agent;
  absl::InlinedVector<double, 1> arrivals;  // Their times.
  RouteFailure failure = RouteFailure::kNone;
  std::optional<RouteRequest> request;

  std::optional<CrowdMember> member;  // Unless it does not avoid.
  absl::InlinedVector<uint32_t, 4> wakes;
  // When its own task next needs a turn. With others near, it also gets the regular ones.
  double next_time = kNever;
  // How it goes on keeping clear of others.
  enum class Avoiding : uint8_t {
    kWhenPushed,  // It stands, or avoids nobody.
    kAsleep,      // It walks with nobody near, as far as the Crowd lets it.
    kEachTurn,
  } avoiding = Avoiding::kWhenPushed;
};

// One agent's behaviour, and all that it remembers beyond its entity. In each turn it may replace
// its trajectory, always with a finite walk on the mesh or a loop of its route.
class Walker {
 public:
  // `index` is its number in the Crowd.
  Walker(const Entity& entity, Slot slot, uint32_t index);

  EntityId id() const { return id_; }
  Slot slot() const { return slot_; }
  const Trajectory& trajectory() const { return trajectory_; }

  // These two return whether it needs a turn at once, and may ask for a route.

  // A command has changed the entity, and has given it a task if `commanded`.
  bool OnChanged(const World& world, bool commanded, std::optional<RouteRequest>& request);
  // The solids have changed within `areas`.
  bool OnGroundChanged(const World& world, std::span<const Rectangle> areas,
                       std::optional<RouteRequest>& request);

  // The answer to its latest request. The ground has changed within `areas` since that.
  void OnPlanned(PlannedRoute route, std::span<const Rectangle> areas);

  // Start to load what a turn reads. The second follows pointers that the first loads.
  void PrefetchPath() const {
    trajectory_.Prefetch();
    Prefetch(progress_.get(), sizeof(RouteProgress));
  }
  void PrefetchWaypoint() const {
    if (progress_) progress_->PrefetchWaypoint();
  }

  TurnResult TakeTurn(const TurnContext& context);

 private:
  // How its trajectory relates to its route.
  enum class Course : uint8_t { kNone, kOnRoute, kDetour };
  class Turn;

  RouteRequest Request(const glm::dvec3& position);

  EntityId id_;
  Slot slot_;
  uint32_t index_;
  Agent agent_;
  Trajectory trajectory_;
  Course course_ = Course::kNone;
  std::unique_ptr<RouteProgress> progress_;
  RightOfWay right_of_way_;
  float sight_ = INFINITY;  // How far it looks for neighbours.
  uint8_t turns_ = 0;
  uint8_t free_turns_ = 0;  // In a row, on a detour, in which nobody was in its way.
  double pace_ = 0;         // The speed that it wants.
  double next_check_ = 0;   // Of its steering, the entity that it follows, or the end of its wait.
  bool waiting_ = false;    // At a point of its patrol.

  // Of one that finds others gathered round its goal.
  int sidesteps_ = 0;
  double sidestep_end_ = 0;

  bool ground_changed_ = false;  // Near one that is steered or stands.

  bool planning_ = false;
  bool needs_plan_ = false;
  glm::dvec3 planned_start_{0};
  std::unique_ptr<PlannedRoute> delivered_;
  // While it is planning: when it could reach ground that has changed.
  double safe_until_ = kNever;
  uint32_t first_goal_ = 0;  // The patrol point that is the first goal of its route.
  RouteFailure failure_ = RouteFailure::kNone;  // The last that it has reported.

  // Of one that stands.
  std::optional<glm::dvec3> last_goal_;  // The end of the route that brought it here.
  std::optional<glm::dvec3> home_;       // Where it stood before it made room.

  // Of one that follows.
  glm::dvec3 planned_target_{0};
  glm::dvec3 seen_target_{0};
  bool caught_up_ = false;
};

}  // namespace orrery::nav
