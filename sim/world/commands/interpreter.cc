#include "sim/world/commands/interpreter.h"

#include <algorithm>
#include <array>

#include "sim/base/error.h"
#include "sim/base/prefetch.h"
#include "sim/world/commands/root_motion.h"
#include "sim/world/commands/scatter.h"
#include "sim/world/commands/traits.h"
#include "sim/world/commands/walking.h"
#include "sim/world/entities/hierarchy.h"
#include "sim/world/motion/sample.h"

namespace orrery {
namespace {

// As the API spells them, in the order of Command's alternatives.
constexpr std::array kCommandNames = {"spawn",        "scatter",    "despawn",     "despawn",
                                      "setTransform", "setMotions", "moveTo",      "setParent",
                                      "animate",      "update",     "setLighting", "setTransforms",
                                      "setNodes",     "navigate",   "steer",       "message"};
static_assert(kCommandNames.size() == std::variant_size_v<Command>);

// The field that holds each alternative of ControllerEdit.
constexpr std::array kEditNames = {"animation", "nodes", "morphs", "lookAt", "ik"};
static_assert(kEditNames.size() == std::variant_size_v<ControllerEdit>);

constexpr Slot kItemsAhead = 12;

absl::Status CheckName(const std::string& name) {
  if (name.empty()) return InvalidArgument("INVALID_NAME", "name is required");
  if (name.size() <= kMaxEntityNameBytes) return absl::OkStatus();
  return InvalidArgument("INVALID_NAME", "name has %d bytes; the most is %d", name.size(),
                         kMaxEntityNameBytes);
}

absl::Status CheckMessage(const WorldMessage& message, const WorldLimits& limits) {
  if (message.name.empty()) return InvalidArgument("INVALID_NAME", "name is required");
  size_t bytes = message.name.size() + message.data.size() + message.to.size();
  // Each name counts for the string that holds it, so that a long list of short ones is bounded.
  for (const std::string& name : message.audience) bytes += sizeof(std::string) + name.size();
  if (bytes <= limits.max_message_bytes) return absl::OkStatus();
  return ResourceExhausted("MESSAGE_TOO_LARGE",
                           "the message takes %d bytes, over %d; raise --max-message-bytes", bytes,
                           limits.max_message_bytes);
}

absl::Status CheckHasModel(const Entity& entity) {
  if (entity.model) return absl::OkStatus();
  return FailedPrecondition("NO_MODEL", "%s has no model to animate; give it one",
                            Quoted(entity.name));
}

}  // namespace

std::string_view NameOf(const Command& command) { return kCommandNames[command.index()]; }

absl::Status CheckBatchSize(size_t commands, const WorldLimits& limits) {
  if (commands <= limits.max_batch) return absl::OkStatus();
  return ResourceExhausted("BATCH_TOO_LARGE",
                           "commands has %d items, over %d; send fewer, or raise --max-batch",
                           commands, limits.max_batch);
}

absl::StatusOr<Applied> Interpreter::RunAll(std::span<const Command> commands) {
  ORRERY_RETURN_IF_ERROR(CheckBatchSize(commands.size(), limits_));
  for (size_t i = 0; i < commands.size(); ++i) {
    const absl::Status status =
        std::visit([&](const auto& command) { return Run(command); }, commands[i]);
    if (!status.ok()) {
      return Within(absl::StrFormat("commands[%d].%s", i, NameOf(commands[i])), status);
    }
  }
  return std::move(applied_);
}

absl::Status Interpreter::Run(const Spawn& spawn) {
  ORRERY_ASSIGN_OR_RETURN(const Slot slot, SpawnOne(spawn));
  applied_.spawned.push_back(entities()[slot].id);
  return absl::OkStatus();
}

absl::Status Interpreter::Run(const Scatter& scatter) {
  // Copies that are kept or updated take no more room.
  const size_t reusable = scatter.entity.if_exists == IfExists::kFail
                              ? 0
                              : std::min<size_t>(scatter.count, entities().size());
  ORRERY_RETURN_IF_ERROR(CheckRoomFor(scatter.count - reusable));
  const absl::StatusOr<ModelRef> model = FindModel(scatter.entity.model.value_or(""));
  ORRERY_RETURN_IF_ERROR(Within("entity", model.status()));
  return Expand(scatter, *model ? &(*model)->rig() : nullptr, limits_,
                [&](const Spawn& copy) { return SpawnOne(copy).status(); });
}

absl::Status Interpreter::Run(const Despawn& despawn) {
  const absl::StatusOr<Slot> slot = entities().Find(despawn.entity);
  if (slot.ok()) DestroyAndDrop(transaction_, *slot, despawn.spares_avatars, now_);
  return despawn.if_present && absl::IsNotFound(slot.status()) ? absl::OkStatus() : slot.status();
}

absl::Status Interpreter::Run(const DespawnTagged& despawn) {
  if (despawn.tag.empty()) return InvalidArgument("INVALID_NAME", "tag may not be empty");
  const absl::flat_hash_set<Slot>& tagged = entities().WithTag(despawn.tag);
  std::vector<Slot> slots(tagged.begin(), tagged.end());
  std::ranges::sort(slots);  // The set's order differs from run to run.
  for (const Slot slot : slots) {
    // It may have gone with an ancestor.
    if (entities()[slot].id != 0) DestroyAndDrop(transaction_, slot, /*spare_avatars=*/false, now_);
  }
  return absl::OkStatus();
}

absl::Status Interpreter::Run(const SetTransform& command) {
  // A simulator lists its entities as it spawned them, so the next is usually in the next slot.
  const auto* const id = std::get_if<EntityId>(&command.entity);
  const bool predicted = id != nullptr && *id != 0 && next_slot_ < entities().slot_count() &&
                         entities()[next_slot_].id == *id;
  const Slot slot = predicted ? next_slot_ : entities().SlotOfKey(command.entity);
  if (slot == kNoSlot) return NoSuchEntity(command.entity);
  next_slot_ = slot + 1;
  entities().PrefetchPlacement(slot + kItemsAhead);
  if (entities()[slot].agent && command.transform.position) StopWalking(transaction_, slot, now_);
  Placement& placement = transaction_.EditPlacement(slot);
  if (command.halts) Halt(placement, now_);
  ORRERY_RETURN_IF_ERROR(
      command.sample_time
          ? FollowSample(placement, {command.transform, *command.sample_time, command.over_seconds},
                         now_)
          : SetTransformOf(placement, command.transform, command.over_seconds, now_));
  if (const Entity& entity = entities()[slot];
      !entity.placement.motions.empty() &&
      (command.transform.rotation || command.transform.scale) && IsMovedByClips(entity, now_)) {
    ORRERY_RETURN_IF_ERROR(MoveByClips(slot));
  }
  return command.transform.scale ? CheckLineage(entities(), slot, limits_) : absl::OkStatus();
}

absl::Status Interpreter::Run(const SetMotions& command) {
  ORRERY_ASSIGN_OR_RETURN(const Slot slot, entities().Find(command.entity));
  ORRERY_RETURN_IF_ERROR(CheckSizes(command.motions));
  if (command.halts) Halt(transaction_.EditPlacement(slot), now_);
  StopWalking(transaction_, slot, now_);
  EndRootMotion(transaction_, slot);
  return SetMotionsOf(transaction_.EditPlacement(slot), command.motions, now_);
}

absl::Status Interpreter::Run(const MoveTo& command) {
  ORRERY_ASSIGN_OR_RETURN(const Slot slot, entities().Find(command.entity));
  StopWalking(transaction_, slot, now_);
  EndRootMotion(transaction_, slot);
  return Walk(transaction_.EditPlacement(slot), command.position, command.speed,
              command.face_forward, now_);
}

absl::Status Interpreter::Run(const Navigate& command) {
  ORRERY_ASSIGN_OR_RETURN(const Slot slot, entities().Find(command.entity));
  EndRootMotion(transaction_, slot);
  return StartWalking(transaction_, slot, command, now_);
}

absl::Status Interpreter::Run(const Steer& command) {
  ORRERY_ASSIGN_OR_RETURN(const Slot slot, entities().Find(command.entity));
  EndRootMotion(transaction_, slot);
  return StartWalking(transaction_, slot, command, now_);
}

absl::Status Interpreter::Run(const SetParent& command) {
  ORRERY_ASSIGN_OR_RETURN(const Slot slot, entities().Find(command.entity));
  if (!command.parent.empty()) StopWalking(transaction_, slot, now_);
  const Transform before = WorldTransformAt(entities(), slot, now_);
  ORRERY_RETURN_IF_ERROR(Attach(transaction_, slot, command.parent, command.socket));
  if (command.keep_world) {
    PlaceInWorld(transaction_, slot, before, now_);
    // Root motion is in the parent's space, in which the entity may now face another way.
    if (IsMovedByClips(entities()[slot], now_)) ORRERY_RETURN_IF_ERROR(MoveByClips(slot));
  }
  return CheckLineage(entities(), slot, limits_);
}

absl::Status Interpreter::Run(const Animate& command) {
  ORRERY_ASSIGN_OR_RETURN(const Slot slot, entities().Find(command.entity));
  for (const ControllerEdit& edit : command.edits) {
    ORRERY_RETURN_IF_ERROR(EditController(slot, edit));
    // A spawn's target is not checked, so that a scene may list its entities in any order.
    if (const ConstraintTarget* const target = TargetOf(edit)) {
      ORRERY_RETURN_IF_ERROR(
          Within(kEditNames[edit.index()], CheckTargetExists(entities(), *target)));
    }
  }
  return absl::OkStatus();
}

absl::Status Interpreter::Run(const SetNode& command) {
  ORRERY_ASSIGN_OR_RETURN(const Slot slot, entities().Find(command.entity));
  return EditController(slot, command.node);
}

absl::Status Interpreter::Run(const Update& update) {
  ORRERY_ASSIGN_OR_RETURN(const Slot slot, entities().Find(update.entity));
  return Describe(slot, update.model, update.traits);
}

absl::Status Interpreter::Run(const SetLighting& command) {
  ORRERY_RETURN_IF_ERROR(Within("lighting", command.lighting.Validate()));
  Lighting& lighting = transaction_.EditLighting();
  if (command.reset) lighting = {};
  lighting.Override(command.lighting);
  return absl::OkStatus();
}

absl::Status Interpreter::Run(const RaiseMessage& command) {
  ORRERY_RETURN_IF_ERROR(CheckMessage(command.message, limits_));
  PendingMessage& pending = applied_.messages.emplace_back(PendingMessage{&command});
  if (command.entity.empty()) return absl::OkStatus();
  ORRERY_ASSIGN_OR_RETURN(const Slot slot, entities().Find(command.entity));
  pending.entity_id = entities()[slot].id;
  return absl::OkStatus();
}

template <typename Item>
absl::Status Interpreter::Run(const Bulk<Item>& bulk) {
  for (size_t i = 0; i < bulk.items.size(); ++i) {
    Prefetch(bulk.items[std::min<size_t>(i + kItemsAhead, bulk.items.size() - 1)]);
    if (const absl::Status status = Run(bulk.items[i]); !status.ok()) {
      return Within(absl::StrFormat("item %d", i), status);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Slot> Interpreter::SpawnOne(const Spawn& spawn) {
  ORRERY_RETURN_IF_ERROR(CheckName(spawn.name));
  Slot slot = entities().SlotOf(spawn.name);
  if (slot == kNoSlot) {
    ORRERY_RETURN_IF_ERROR(CheckRoomFor(1));
    slot = transaction_.Create(spawn.name, spawn.transient);
  } else if (spawn.if_exists == IfExists::kKeep) {
    return slot;
  } else if (spawn.if_exists == IfExists::kFail) {
    return AlreadyExists("ENTITY_EXISTS",
                         "there is already an entity %s; choose another name, or set ifExists",
                         Quoted(spawn.name));
  }
  ORRERY_RETURN_IF_ERROR(Fill(slot, spawn));
  return slot;
}

absl::Status Interpreter::Fill(Slot slot, const Spawn& spawn) {
  ORRERY_RETURN_IF_ERROR(Describe(slot, spawn.model, spawn.traits));
  if (spawn.transform.position || spawn.motions || spawn.glide ||
      !spawn.parent.value_or("").empty()) {
    StopWalking(transaction_, slot, now_);
  }
  if (spawn.parent || !spawn.socket.empty()) {
    ORRERY_RETURN_IF_ERROR(Attach(transaction_, slot, spawn.parent.value_or(""), spawn.socket));
  }
  if (spawn.motions) ORRERY_RETURN_IF_ERROR(CheckSizes(*spawn.motions));
  ORRERY_RETURN_IF_ERROR(
      Restate(transaction_.EditPlacement(slot), spawn.transform, spawn.motions, now_));
  if (!spawn.motions && !spawn.controller && (spawn.transform.rotation || spawn.transform.scale) &&
      IsMovedByClips(entities()[slot], now_)) {
    ORRERY_RETURN_IF_ERROR(MoveByClips(slot));
  }
  if (spawn.glide) {
    ORRERY_RETURN_IF_ERROR(
        Within("glide", ResumeGlide(transaction_.EditPlacement(slot), *spawn.glide)));
  }
  if (spawn.agent) {
    ORRERY_RETURN_IF_ERROR(Within("agent", ResumeWalking(transaction_, slot, *spawn.agent)));
  }
  if (spawn.controller) {
    ORRERY_RETURN_IF_ERROR(CheckHasModel(entities()[slot]));
    absl::StatusOr<Controller> controller = Bind(*spawn.controller, entities()[slot].model->rig());
    if (!controller.ok()) return Within("controller", controller.status());
    transaction_.EditController(slot) = *std::move(controller);
  }
  for (const ControllerEdit& edit : spawn.animation) {
    ORRERY_RETURN_IF_ERROR(EditController(slot, edit));
  }
  return CheckLineage(entities(), slot, limits_);
}

absl::Status Interpreter::Describe(Slot slot, const std::optional<std::string>& model,
                                   const TraitsPatch& traits) {
  if (model) {
    ORRERY_ASSIGN_OR_RETURN(const ModelRef found, FindModel(*model));
    const Entity& entity = entities()[slot];
    const bool changes_travel = found != entity.model && IsMovedByClips(entity, now_);
    ChangeModel(transaction_, slot, found);
    if (changes_travel) ORRERY_RETURN_IF_ERROR(MoveByClips(slot));
  }
  Traits patched = *entities()[slot].traits;
  if (traits.hide_nodes.empty() && traits.show_nodes.empty() && !traits.variant) {
    ORRERY_RETURN_IF_ERROR(Patch(patched, traits, limits_));
  } else {
    ORRERY_ASSIGN_OR_RETURN(const TraitsPatch named, WithModelNames(traits, entities()[slot]));
    ORRERY_RETURN_IF_ERROR(Patch(patched, named, limits_));
  }
  transaction_.SetTraits(slot, std::move(patched));
  return absl::OkStatus();
}

absl::Status Interpreter::EditController(Slot slot, const ControllerEdit& edit) {
  const Entity& entity = entities()[slot];
  ORRERY_RETURN_IF_ERROR(CheckHasModel(entity));
  const bool edits_clips = std::holds_alternative<AnimationPatch>(edit);
  const bool was_moved = edits_clips && IsMovedByClips(entity, now_);
  ORRERY_RETURN_IF_ERROR(Within(kEditNames[edit.index()], Edit(transaction_.EditController(slot),
                                                               entity.model->rig(), edit, now_)));
  if (!was_moved && !(edits_clips && IsMovedByClips(entity, now_))) return absl::OkStatus();
  return MoveByClips(slot);
}

// Gives the entity the motions of its clips, in place of whatever else was taking it somewhere.
absl::Status Interpreter::MoveByClips(Slot slot) {
  StopWalking(transaction_, slot, now_);
  Placement& placement = transaction_.EditPlacement(slot);
  if (placement.glide->arrives) {
    const TransformPatch here{.position = placement.BaseAt(now_).position};
    ORRERY_RETURN_IF_ERROR(SetTransformOf(placement, here, 0, now_));
  }
  const std::vector<NewMotion> motions = MotionsWithRootMotion(entities()[slot], now_);
  ORRERY_RETURN_IF_ERROR(CheckSizes(motions));
  return Within("rootMotion", SetMotionsOf(placement, motions, now_));
}

absl::StatusOr<ModelRef> Interpreter::FindModel(const std::string& name) {
  if (name.empty()) return nullptr;
  if (const auto known = models_.find(name); known != models_.end()) return known->second;
  absl::StatusOr<ModelRef> model = find_model_(name);
  if (!model.ok()) return Within("model", model.status());
  return models_[name] = *std::move(model);
}

absl::Status Interpreter::CheckRoomFor(size_t count) const {
  if (entities().size() + count <= limits_.max_entities) return absl::OkStatus();
  return ResourceExhausted("TOO_MANY_ENTITIES",
                           "the world would hold %d entities, over %d; raise --max-entities",
                           entities().size() + count, limits_.max_entities);
}

absl::Status Interpreter::CheckSizes(std::span<const NewMotion> motions) const {
  if (motions.size() > limits_.max_motions) {
    return ResourceExhausted("TOO_MANY_MOTIONS",
                             "motions has %d items, over %d; raise --max-motions", motions.size(),
                             limits_.max_motions);
  }
  for (const NewMotion& motion : motions) {
    const auto* path = std::get_if<Path>(&motion.kind);
    if (path == nullptr || path->route.size() <= limits_.max_path_points) continue;
    return ResourceExhausted("PATH_TOO_LONG",
                             "path.points has %d items, over %d; raise --max-path-points",
                             path->route.size(), limits_.max_path_points);
  }
  return absl::OkStatus();
}

}  // namespace orrery
