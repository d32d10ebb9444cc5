#include "sim/world/commands/walking.h"

#include <algorithm>
#include <array>
#include <utility>

#include "sim/base/error.h"

namespace orrery {
namespace {

constexpr double kUsualFollowDistance = 1.5;
// Below this a steer is a stop, as from a joystick that has not quite returned.
constexpr double kSlowestSteer = 1e-3;

// An agent keeps to its old route, which is safe, until it has a new one.
absl::Status Assign(Transaction& transaction, Slot slot, const Agent& agent, double now) {
  if (!transaction.entities()[slot].agent || agent.task == Agent::Task::kStand) {
    EndTravel(transaction.EditPlacement(slot), now);
  }
  return ResumeWalking(transaction, slot, agent);
}

// Where it stands is its goal.
Agent Standing(const Entity& entity, bool avoid, double now) {
  return {
      .task = Agent::Task::kStand, .avoid = avoid, .position = entity.placement.At(now).position};
}

}  // namespace

absl::Status StartWalking(Transaction& transaction, Slot slot, const Navigate& command,
                          double now) {
  const bool follows = !command.follow.empty();
  const std::array goals = {command.position.has_value(), follows, !command.patrol.empty(),
                            command.stop};
  if (std::ranges::count(goals, true) != 1) {
    return InvalidArgument("INVALID_COMMAND", "give one of position, follow, patrol and stop");
  }
  const EntityTable& entities = transaction.entities();
  if (command.stop) {
    return Assign(transaction, slot, Standing(entities[slot], command.avoid, now), now);
  }
  if (follows) {
    const absl::StatusOr<Slot> target = entities.Find(command.follow);
    if (!target.ok()) return Within("follow", target.status());
    if (*target == slot) return InvalidArgument("INVALID_COMMAND", "it cannot follow itself");
  }
  const Agent agent{.task = command.position ? Agent::Task::kGo
                            : follows        ? Agent::Task::kFollow
                                             : Agent::Task::kPatrol,
                    .avoid = command.avoid,
                    .speed = command.speed,
                    .distance = command.distance.value_or(follows ? kUsualFollowDistance : 0),
                    .wait_seconds = command.wait_seconds,
                    .position = command.position.value_or(glm::dvec3(0)),
                    .follow = command.follow,
                    .patrol = SharedArray<glm::dvec3>(command.patrol)};
  return Assign(transaction, slot, agent, now);
}

absl::Status StartWalking(Transaction& transaction, Slot slot, const Steer& command, double now) {
  const glm::dvec3 velocity(command.velocity.x, 0, command.velocity.z);
  if (glm::length(velocity) < kSlowestSteer) {
    return Assign(transaction, slot, Standing(transaction.entities()[slot], /*avoid=*/true, now),
                  now);
  }
  return Assign(transaction, slot,
                {.task = Agent::Task::kSteer, .avoid = true, .velocity = velocity}, now);
}

absl::Status ResumeWalking(Transaction& transaction, Slot slot, const Agent& agent) {
  ORRERY_RETURN_IF_ERROR(agent.Validate());
  const Entity& entity = transaction.entities()[slot];
  if (entity.parent != kNoSlot) {
    return FailedPrecondition("NOT_A_ROOT", "%s has a parent; only a root can walk on the ground",
                              Quoted(entity.name));
  }
  transaction.Edit<EntityPart::kAgent>(slot).agent = agent;
  return absl::OkStatus();
}

void StopWalking(Transaction& transaction, Slot slot, double now) {
  if (!transaction.entities()[slot].agent) return;
  EndTravel(transaction.EditPlacement(slot), now);
  transaction.Edit<EntityPart::kAgent>(slot).agent = {};
}

}  // namespace orrery
