#pragma once

#include <absl/status/status.h>

#include <cstddef>
#include <cstdint>
#include <string>

#include "sim/base/shared_array.h"
#include "sim/math/vectors.h"

namespace orrery {

inline constexpr double kMaxAgentSpeed = 1000;
inline constexpr size_t kMaxPatrolPoints = 256;

// What an entity that walks is trying to do. It is the durable part of navigation: a Navigator
// makes routes and motions from it. navigation.proto describes each field.
struct Agent {
  // In the order of the API's enum.
  enum class Task : uint8_t { kNone, kStand, kGo, kFollow, kPatrol, kWander, kSteer, kPlace };

  bool patrols() const { return task == Task::kPatrol || task == Task::kWander; }

  absl::Status Validate() const;

  bool operator==(const Agent&) const = default;

  Task task = Task::kNone;
  bool avoid = false;
  uint32_t next_point = 0;
  double speed = 0;
  double distance = 0;
  double wait_seconds = 0;
  glm::dvec3 position{0};
  glm::dvec3 velocity{0};
  std::string follow;
  SharedArray<glm::dvec3> patrol;
};

// Why there is no route to a goal, in the order of the API's enum.
enum class RouteFailure : uint8_t {
  kNone,
  kNoGround,
  kStartOffGround,
  kGoalOffGround,
  kUnreachable,
  kLevelTooLarge,
  kTargetGone,
};

// The body for which a world's navigation mesh is made.
struct NavigationSettings {
  absl::Status Validate() const;

  bool operator==(const NavigationSettings&) const = default;

  double agent_radius = 0.4;
  double agent_height = 1.8;
  double max_climb = 0.4;
  double max_slope_degrees = 45;
};

}  // namespace orrery
