#pragma once

#include <cstdint>
#include <optional>

#include "sim/nav/walkers/walker.h"

namespace orrery::nav {

// One turn of one walker. turn.cc has what all tasks share, turn_tasks.cc what is particular to
// each, and turn_route.cc the walking of a route among others.
class Walker::Turn {
 public:
  Turn(Walker& walker, const TurnContext& context);

  TurnResult Run() &&;

 private:
  // What a walker on a route would do in this turn if nobody were in its way.
  struct Intent {
    enum class Kind : uint8_t {
      kAdvance,   // Toward its waypoint.
      kSidestep,  // Round those who have gathered at its goal.
      kYield,     // Out of the way of one that pushes.
    };

    Kind kind = Kind::kAdvance;
    glm::vec2 velocity{0};
  };

  void LookAround();
  void TakeRoute(PlannedRoute route);
  void RequestRoute();
  void ShowToCrowd();

  void Steer();
  void WatchTarget();
  void Wait();
  void Stand();
  void ReachGoal(size_t goal, double time);
  void Finish(double time);
  void Fail(RouteFailure failure);

  void WalkRoute();
  bool IsRouteInSight();
  void AbandonRoute();
  Intent ChooseIntent();
  float HorizonSeconds() const;
  bool ShouldRejoin() const;
  void KeepToRoute();
  uint8_t SpareTurns() const;
  void NoteDetour(const Intent& intent);
  void PassWaypoints();
  std::optional<double> TimeOfPassing() const;
  bool KeepTargetInSight(const GroundPoint& at);
  bool IsGathering() const;
  bool RestsAtOwnGoal(const Neighbor& neighbor) const;
  bool SettleAmongOthers();
  bool Join();
  void Detour(const VelocityQuestion& question);
  VelocityQuestion QuestionFor(const glm::vec2& wish) const;

  // Null if it is off the ground, or the tile there is still being built.
  const GroundPoint* Ground();
  Polyline WayOnTo(const glm::dvec3& ground);
  bool IsFarAboveOrBelow(const glm::dvec3& ground) const;
  void Follow(Trajectory trajectory, Course course);
  void Stop();
  void SetAgent(const Agent& agent);
  void WakeAt(double time) { result_.next_time = std::min(result_.next_time, time); }
  // Whether it has nowhere to go, or is only returning to where it stood.
  bool IsIdle() const;
  uint32_t OwnPriority() const;
  // Whether this turn has needed a tile that is still being built.
  bool LacksTiles() const { return query_.missed().size() > earlier_misses_; }
  // To the waypoint that it is heading for.
  glm::vec2 ToTarget() const { return Planar(self_.progress_->target() - position_); }
  float pace() const { return static_cast<float>(self_.pace_); }
  float turn_seconds() const { return static_cast<float>(context_.turn_seconds); }
  float diameter() const { return 2 * static_cast<float>(query_.radius()); }

  Walker& self_;
  const TurnContext& context_;
  MeshQuery& query_;
  const double now_;
  const size_t earlier_misses_;
  glm::dvec3 position_{0};
  glm::vec2 velocity_{0};
  glm::vec2 push_{0};
  std::optional<std::optional<GroundPoint>> ground_;  // Once it has been looked for.
  Surroundings around_;
  uint8_t skipped_turns_ = 0;
  bool moved_ = false;
  TurnResult result_;
};

}  // namespace orrery::nav
