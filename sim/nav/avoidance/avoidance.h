#pragma once

#include <span>

#include "sim/nav/avoidance/crowd.h"
#include "sim/nav/routes/mesh_query.h"

namespace orrery::nav {

// One agent, about to choose a velocity for the time until its next turn.
struct VelocityQuestion {
  uint32_t index = 0;
  glm::vec2 velocity{0};  // The present one.
  glm::vec2 wish{0};
  float max_speed = 0;
  float turn_seconds = 0;
  float walk_seconds = 0;  // How long the walk at the chosen velocity lasts, unless it is replaced.
  float horizon_seconds = 0;  // Collisions later than this do not count.
  float diameter = 0;         // How far it keeps from the centres of others.
  std::span<const Neighbor> neighbors;
};

// Whether it can take its wish without coming into anybody's way.
bool IsWishFree(const VelocityQuestion& question);

// How far an agent may walk in any direction before it looks again, if nobody is within
// `clearance`. That is less than half of the gap, as in ChooseVelocity.
float SafeDistance(float clearance, float diameter);

// The velocity nearest to the wish that keeps clear of others and of walls. It is the present
// velocity if that is safe and nearly as good, because each change costs a commit and bytes.
//
// Two kinds of limit apply. An agent may close less than half of the gap to a neighbour in one
// turn, and may not reach a wall: standing still obeys both, so they always hold. Within those, it
// avoids later collisions by ORCA (van den Berg, Guy, Lin and Manocha, "Reciprocal n-body collision
// avoidance", 2011), for the nearest neighbours first and as far as it can.
glm::vec2 ChooseVelocity(const VelocityQuestion& question, MeshQuery& query, const GroundPoint& at);

}  // namespace orrery::nav
