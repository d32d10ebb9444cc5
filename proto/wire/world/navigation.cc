#include "proto/wire/world/navigation.h"

#include <vector>

#include "proto/wire/geometry/geometry.h"
#include "sim/base/error.h"

namespace orrery::wire {
namespace {

static_assert(static_cast<int>(Agent::Task::kPlace) == v1::Agent::Task_MAX);
static_assert(static_cast<int>(RouteFailure::kTargetGone) == v1::RouteFailure_MAX);

std::vector<glm::dvec3> PointsFrom(const google::protobuf::RepeatedPtrField<v1::Vec3>& messages) {
  std::vector<glm::dvec3> points;
  points.reserve(messages.size());
  for (const v1::Vec3& point : messages) points.push_back(FromProto(point));
  return points;
}

}  // namespace

void ToProto(const Agent& agent, v1::Agent* out) {
  out->set_task(static_cast<v1::Agent::Task>(agent.task));
  if (agent.position != glm::dvec3(0)) ToProto(agent.position, out->mutable_position());
  out->set_follow(agent.follow);
  for (const glm::dvec3& point : agent.patrol) ToProto(point, out->add_patrol());
  if (agent.velocity != glm::dvec3(0)) ToProto(agent.velocity, out->mutable_velocity());
  out->set_speed(agent.speed);
  out->set_distance(agent.distance);
  out->set_wait_seconds(agent.wait_seconds);
  out->set_avoid(agent.avoid);
  out->set_next_point(agent.next_point);
}

absl::StatusOr<Agent> FromProto(const v1::Agent& agent) {
  if (agent.task() == v1::Agent::TASK_UNSPECIFIED || !v1::Agent::Task_IsValid(agent.task())) {
    return InvalidArgument("INVALID_ENUM", "agent.task is %d; give one, such as TASK_GO",
                           agent.task());
  }
  return Agent{.task = static_cast<Agent::Task>(agent.task()),
               .avoid = agent.avoid(),
               .next_point = agent.next_point(),
               .speed = agent.speed(),
               .distance = agent.distance(),
               .wait_seconds = agent.wait_seconds(),
               .position = FromProto(agent.position()),
               .velocity = FromProto(agent.velocity()),
               .follow = agent.follow(),
               .patrol = SharedArray<glm::dvec3>(PointsFrom(agent.patrol()))};
}

void ToProto(const NavigationSettings& settings, v1::NavigationSettings* out) {
  out->set_agent_radius(settings.agent_radius);
  out->set_agent_height(settings.agent_height);
  out->set_max_climb(settings.max_climb);
  out->set_max_slope_degrees(settings.max_slope_degrees);
}

NavigationSettings FromProto(const v1::NavigationSettings& settings) {
  NavigationSettings result;
  if (settings.has_agent_radius()) result.agent_radius = settings.agent_radius();
  if (settings.has_agent_height()) result.agent_height = settings.agent_height();
  if (settings.has_max_climb()) result.max_climb = settings.max_climb();
  if (settings.has_max_slope_degrees()) result.max_slope_degrees = settings.max_slope_degrees();
  return result;
}

Navigate FromProto(const v1::Navigate& navigate) {
  Navigate result{.entity = navigate.entity(),
                  .follow = navigate.follow(),
                  .patrol = PointsFrom(navigate.patrol()),
                  .stop = navigate.stop(),
                  .wait_seconds = navigate.wait_seconds()};
  if (navigate.has_position()) result.position = FromProto(navigate.position());
  if (navigate.has_speed()) result.speed = navigate.speed();
  if (navigate.has_distance()) result.distance = navigate.distance();
  if (navigate.has_avoid()) result.avoid = navigate.avoid();
  return result;
}

}  // namespace orrery::wire
