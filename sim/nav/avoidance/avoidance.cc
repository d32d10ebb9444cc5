#include "sim/nav/avoidance/avoidance.h"

#include <algorithm>
#include <cmath>

#include "sim/nav/avoidance/velocity_region.h"
#include "sim/nav/routes/straight_walk.h"

namespace orrery::nav {
namespace {

// Agents aim to pass a diameter apart, and never come nearer than this share of it. The slack lets
// a dense crowd keep moving.
constexpr float kContactShare = 0.92F;
constexpr float kGapShare = 0.45F;
// Two that overlap try to part in this time.
constexpr float kPartingSeconds = 0.5F;
// One that is held below this share of its wish tries again, bearing to one side. All bear to the
// same, which breaks a head-on tie and sorts opposing flows into lanes.
constexpr float kHeldUpShare = 0.7F;
constexpr float kBearingRadians = 0.6F;
// A change of less than this share of the top speed is not worth making.
constexpr float kSteadyShare = 0.1F;
constexpr int kMostWalls = 3;

using HalfPlanes = absl::InlinedVector<HalfPlane, 12>;

// Two at one point part in directions that depend on their numbers.
glm::vec2 AwayFrom(const Neighbor& neighbor, uint32_t own_index) {
  if (neighbor.distance > 1e-6F) return -neighbor.offset / neighbor.distance;
  const auto angle = static_cast<float>((own_index + neighbor.index) % 1024) * 2.4F;
  return glm::vec2(std::cos(angle), std::sin(angle)) * (own_index < neighbor.index ? 1.F : -1.F);
}

HalfPlane ContactLimit(const VelocityQuestion& question, const Neighbor& neighbor) {
  // Agents that were spawned in a heap could not get out of it.
  if (neighbor.distance < question.diameter / 2) return {{1, 0}, -question.max_speed};
  return {AwayFrom(neighbor, question.index),
          -SafeDistance(neighbor.distance, question.diameter) / question.turn_seconds};
}

// The relative velocities that collide within the horizon form a cone, whose tip is cut off by a
// circle. This takes the tangent nearest to the present relative velocity, and moves the agent's
// own velocity by its share of the distance to that.
HalfPlane OrcaLimit(const VelocityQuestion& question, const Neighbor& neighbor) {
  const glm::vec2 offset = neighbor.offset;
  const glm::vec2 relative = question.velocity - neighbor.member->velocity;
  const float reach = question.diameter;
  glm::vec2 normal;
  float depth = 0;  // Of `relative` behind the tangent.
  if (neighbor.distance <= reach) {
    normal = AwayFrom(neighbor, question.index);
    depth = (reach - neighbor.distance) / kPartingSeconds - glm::dot(relative, normal);
  } else if (const glm::vec2 from_tip = relative - offset / question.horizon_seconds;
             -glm::dot(from_tip, offset) > reach * glm::length(from_tip)) {
    normal = glm::normalize(from_tip);
    depth = reach / question.horizon_seconds - glm::length(from_tip);
  } else {
    const float square = neighbor.distance * neighbor.distance;
    const float leg = std::sqrt(square - reach * reach);
    const float side = Cross(offset, from_tip) > 0 ? 1 : -1;
    normal = (LeftOf(offset) * (side * leg) - offset * reach) / square;
    depth = -glm::dot(relative, normal);
  }
  const float share = neighbor.member->role == CrowdMember::Role::kWalking ? 0.5F : 1;
  return {normal, glm::dot(question.velocity, normal) + share * depth};
}

glm::vec2 Solve(const glm::vec2& wish, float max_speed, const HalfPlanes& hard,
                const HalfPlanes& soft) {
  VelocityRegion region(wish, max_speed);
  for (const HalfPlane& plane : hard) region.Cut(plane);
  for (const HalfPlane& plane : soft) region.Cut(plane);
  return region.best();
}

glm::vec2 SolveWithBearing(const VelocityQuestion& question, const HalfPlanes& hard,
                           const HalfPlanes& soft) {
  const glm::vec2 wish = question.wish;
  const glm::vec2 direct = Solve(wish, question.max_speed, hard, soft);
  if (glm::dot(direct, wish) >= kHeldUpShare * glm::dot(wish, wish)) return direct;
  const glm::vec2 aside =
      wish * std::cos(kBearingRadians) + LeftOf(wish) * std::sin(kBearingRadians);
  return Solve(aside, question.max_speed, hard, soft);
}

// The limit of the wall that would end a walk at `velocity` within the turn, if any. A walk ends a
// margin away from its wall, so one that grazes a wall ends long before it would touch that.
std::optional<HalfPlane> WallLimit(const VelocityQuestion& question, MeshQuery& query,
                                   const GroundPoint& at, const glm::vec2& velocity) {
  const TraceResult trace =
      query.Trace(at, at.planar() + glm::dvec2(velocity * question.walk_seconds));
  if (!trace.wall) return std::nullopt;
  const glm::dvec2 inward = trace.wall->Inward();
  const double room = glm::dot(at.planar() - trace.wall->start, inward) - WallMargin(query);
  const HalfPlane limit{inward, static_cast<float>(-std::max(room, 0.0) / question.turn_seconds)};
  return limit.Admits(velocity) ? std::nullopt : std::optional(limit);
}

}  // namespace

bool IsWishFree(const VelocityQuestion& question) {
  return std::ranges::all_of(question.neighbors, [&](const Neighbor& neighbor) {
    return ContactLimit(question, neighbor).Admits(question.wish) &&
           OrcaLimit(question, neighbor).Admits(question.wish);
  });
}

float SafeDistance(float clearance, float diameter) {
  return kGapShare * std::max(clearance - kContactShare * diameter, 0.F);
}

glm::vec2 ChooseVelocity(const VelocityQuestion& question, MeshQuery& query,
                         const GroundPoint& at) {
  HalfPlanes hard;
  HalfPlanes soft;
  for (const Neighbor& neighbor : question.neighbors) {
    hard.push_back(ContactLimit(question, neighbor));
    soft.push_back(OrcaLimit(question, neighbor));
  }
  // Most agents are nowhere near a wall, so walls are looked for only where the answer leads.
  glm::vec2 best = SolveWithBearing(question, hard, soft);
  for (int walls = 0; walls < kMostWalls; ++walls) {
    const std::optional<HalfPlane> wall = WallLimit(question, query, at, best);
    if (!wall) break;
    hard.push_back(*wall);
    best = SolveWithBearing(question, hard, soft);
  }

  const float slight = kSteadyShare * std::min(question.max_speed, 4 * glm::length(best));
  const auto is_safe = [&](const HalfPlane& plane) { return plane.Admits(question.velocity); };
  const bool stays =
      glm::distance(best, question.velocity) < slight && std::ranges::all_of(hard, is_safe);
  return stays ? question.velocity : best;
}

}  // namespace orrery::nav
