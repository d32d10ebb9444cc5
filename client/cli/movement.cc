#include <utility>
#include <vector>

#include "client/cli/command.h"

namespace orrery::client::cli {
namespace {

absl::Status Move(const Invocation& call) {
  v1::Command command;
  ORRERY_RETURN_IF_ERROR(call.Fill(*command.mutable_set_transform()));
  return call.Apply(std::move(command), call.Get("ENTITY"), "moved");
}

absl::Status Navigate(const Invocation& call) {
  v1::Command command;
  ORRERY_RETURN_IF_ERROR(call.Fill(*command.mutable_navigate()));
  return call.Apply(std::move(command), call.Get("ENTITY"),
                    call.Has("--stop") ? "stopped" : "navigating");
}

absl::Status Steer(const Invocation& call) {
  if (!call.Has("--velocity")) return UsageError("give a --velocity; 0,0,0 stops the entity");
  v1::Command command;
  ORRERY_RETURN_IF_ERROR(call.Fill(*command.mutable_steer()));
  return call.Apply(std::move(command), call.Get("ENTITY"), "steered");
}

}  // namespace

std::vector<Command> MovementCommands() {
  const Parameter world = Positional("WORLD", "The world");
  return {
      {"",
       "move",
       "Set an entity's transform; what is left out is kept",
       {world, Positional("ENTITY", "Its name", "entity"),
        Flag("--to", "X,Y,Z", "Its position, in metres", "transform.position"),
        Flag("--rotation", "X,Y,Z,W", "A quaternion", "transform.rotation"),
        Flag("--scale", "S", "One number, or X,Y,Z", "transform.scale"),
        Flag("--over", "SECONDS", "Glide there over this long", "over_seconds")},
       Move},
      {"",
       "navigate",
       "Make an entity find its way over the ground",
       {world, Positional("ENTITY", "Its name", "entity"),
        Flag("--to", "X,Y,Z", "A place to walk to", "position"),
        Flag("--follow", "ENTITY", "An entity to keep up with", "follow"),
        Many(Flag("--patrol", "X,Y,Z", "One of the points to visit in turn, for ever", "patrol")),
        Switch("--stop", "Stand still", "stop"),
        Flag("--speed", "SPEED", "Metres a second; 1 by default", "speed"),
        SetAnyField("Navigate")},
       Navigate},
      {"",
       "steer",
       "Make an entity walk in one direction, sliding along walls",
       {world, Positional("ENTITY", "Its name", "entity"),
        Flag("--velocity", "X,Y,Z", "Metres a second; 0,0,0 stops it", "velocity")},
       Steer},
  };
}

}  // namespace orrery::client::cli
