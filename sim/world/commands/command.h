// Every change to a world is one of these. They are plain input, checked when they are applied.
// command.proto describes each field.

#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sim/anim/edit.h"
#include "sim/anim/named_controller.h"
#include "sim/math/shapes.h"
#include "sim/world/entities/entity.h"
#include "sim/world/entities/lighting.h"
#include "sim/world/entities/message.h"
#include "sim/world/motion/placement.h"

namespace orrery {

enum class IfExists : uint8_t { kFail, kKeep, kUpdate };

// What it leaves out is kept.
struct TraitsPatch {
  std::optional<std::vector<std::string>> tags;
  std::vector<std::string> add_tags;
  std::vector<std::string> remove_tags;
  std::vector<Attribute> attributes;
  std::vector<std::string> remove_attributes;
  std::optional<Color> tint;
  std::optional<bool> always_visible;
  std::optional<bool> collider;
  std::optional<std::vector<std::string>> audience;
  std::optional<bool> solid;
  std::optional<Sparse<Label>> label;
  std::optional<Sparse<CollisionFilter>> collision;
  std::optional<bool> droppable;
  // These act in this order.
  bool show_all_nodes = false;
  std::vector<std::string> hide_nodes;
  std::vector<std::string> show_nodes;
  std::vector<std::string> add_shown_nodes;  // Those of `show_nodes` that the model itself hides.
  std::optional<std::string> variant;
};

struct Spawn {
  std::string name;
  std::optional<std::string> model;
  std::optional<std::string> parent;
  std::string socket;
  TransformPatch transform;
  std::optional<std::vector<NewMotion>> motions;
  std::vector<ControllerEdit> animation;
  TraitsPatch traits;
  IfExists if_exists = IfExists::kFail;
  bool transient = false;
  // Few spawns have these, and a Scatter's copies share them.
  std::shared_ptr<const Glide> glide;
  std::shared_ptr<const NamedController> controller;
  std::shared_ptr<const Agent> agent;
};

// Copies of an entity, spread by a seed. They are named NAME-0, NAME-1 and so on.
struct Scatter {
  // A smooth loop for each copy, which it follows facing forward.
  struct Wander {
    int points = 5;
    double radius = 10;
    double min_speed = 1;
    double max_speed = 1;
  };

  Spawn entity;
  uint32_t count = 0;
  uint64_t seed = 0;
  std::variant<Box, Sphere> area;  // A sphere stands for the level disc through its centre.
  bool random_yaw = false;
  bool random_phase = false;
  double min_scale = 1;
  double max_scale = 1;
  std::vector<Color> tints;
  std::optional<Wander> wander;
  bool on_ground = false;
};

struct Despawn {
  EntityKey entity;
  bool if_present = false;
  bool spares_avatars = false;  // Those among its descendants stay, as if they were droppable.
};

struct DespawnTagged {
  std::string tag;
};

struct SetTransform {
  EntityKey entity;
  TransformPatch transform;
  double over_seconds = 0;
  // The entity first stops where it is, so that no earlier movement adds to it.
  bool halts = false;
  std::optional<double> sample_time;  // The world time at which it is true, if it is stamped.
};

struct SetMotions {
  EntityKey entity;
  std::vector<NewMotion> motions;
  bool halts = false;  // As in SetTransform.
};

struct MoveTo {
  EntityKey entity;
  glm::dvec3 position{0};
  double speed = 1;
  bool face_forward = true;
};

struct Navigate {
  EntityKey entity;
  // One of these four.
  std::optional<glm::dvec3> position;
  std::string follow;
  std::vector<glm::dvec3> patrol;
  bool stop = false;

  double speed = 1;
  std::optional<double> distance;
  bool avoid = true;
  double wait_seconds = 0;
};

struct Steer {
  EntityKey entity;
  glm::dvec3 velocity{0};
};

struct SetParent {
  EntityKey entity;
  std::string parent;  // Empty: none.
  std::string socket;
  bool keep_world = false;
};

struct Animate {
  EntityKey entity;
  std::vector<ControllerEdit> edits;
};

struct SetNode {
  EntityKey entity;
  NodePatch node;
};

struct Update {
  EntityKey entity;
  std::optional<std::string> model;  // Empty: none.
  TraitsPatch traits;
};

struct SetLighting {
  Lighting lighting;
  bool reset = false;
};

struct RaiseMessage {
  std::string entity;  // Empty: none.
  WorldMessage message;
};

// Many small commands as one, for an outside simulator.
template <typename Item>
struct Bulk {
  std::vector<Item> items;
};

using Command = std::variant<Spawn, Scatter, Despawn, DespawnTagged, SetTransform, SetMotions,
                             MoveTo, SetParent, Animate, Update, SetLighting, Bulk<SetTransform>,
                             Bulk<SetNode>, Navigate, Steer, RaiseMessage>;

using ModelLookup = absl::FunctionRef<absl::StatusOr<ModelRef>(std::string_view name)>;

// A message that waits for its batch to succeed.
struct PendingMessage {
  const RaiseMessage* command = nullptr;
  EntityId entity_id = 0;
};

// The result of a batch of commands.
struct Applied {
  std::vector<EntityId> spawned;  // For each Spawn command, in order; a Scatter adds none.
  // Every entity that was spawned, edited or despawned. Its Stamps tell which parts changed.
  std::vector<EntityId> touched;
  std::vector<PendingMessage> messages;  // They point into the batch.
};

}  // namespace orrery
