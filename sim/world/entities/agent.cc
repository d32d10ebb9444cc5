#include "sim/world/entities/agent.h"

#include "sim/base/error.h"
#include "sim/math/ranges.h"
#include "sim/world/entities/limits.h"

namespace orrery {
namespace {

absl::Status CheckPatrol(const Agent& agent) {
  if (agent.patrol.size() < 2 || agent.patrol.size() > kMaxPatrolPoints) {
    return InvalidArgument("INVALID_COMMAND", "patrol has %d points; give from 2 to %d",
                           agent.patrol.size(), kMaxPatrolPoints);
  }
  for (const glm::dvec3& point : agent.patrol) ORRERY_RETURN_IF_ERROR(CheckVector("patrol", point));
  return CheckRange("nextPoint", agent.next_point, 0, static_cast<double>(agent.patrol.size() - 1));
}

}  // namespace

absl::Status Agent::Validate() const {
  ORRERY_RETURN_IF_ERROR(CheckVector("position", position));
  ORRERY_RETURN_IF_ERROR(CheckVector("velocity", velocity));
  ORRERY_RETURN_IF_ERROR(
      CheckRange("the length of velocity", glm::length(velocity), 0, kMaxAgentSpeed));
  ORRERY_RETURN_IF_ERROR(CheckRange("distance", distance, 0));
  ORRERY_RETURN_IF_ERROR(CheckRange("waitSeconds", wait_seconds, 0));
  if (follow.size() > kMaxEntityNameBytes) {
    return InvalidArgument("INVALID_NAME", "follow has %d bytes; the most is %d", follow.size(),
                           kMaxEntityNameBytes);
  }
  if (patrols() || !patrol.empty()) ORRERY_RETURN_IF_ERROR(CheckPatrol(*this));
  const bool routed = task == Task::kGo || task == Task::kFollow || patrols();
  return CheckRange("speed", speed, routed ? 1e-6 : 0, kMaxAgentSpeed);
}

// The mesh's cells are a quarter of the radius, and the other lengths are counted in cells.
absl::Status NavigationSettings::Validate() const {
  ORRERY_RETURN_IF_ERROR(CheckRange("agentRadius", agent_radius, 0.01, 1000));
  ORRERY_RETURN_IF_ERROR(
      CheckRange("agentHeight", agent_height, agent_radius / 4, 50 * agent_radius));
  ORRERY_RETURN_IF_ERROR(CheckRange("maxClimb", max_climb, 0, agent_height));
  return CheckRange("maxSlopeDegrees", max_slope_degrees, 0, 85);
}

}  // namespace orrery
