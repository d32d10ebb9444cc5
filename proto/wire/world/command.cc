#include "proto/wire/world/command.h"

#include "proto/wire/animation/animation.h"
#include "proto/wire/geometry/geometry.h"
#include "proto/wire/world/attributes.h"
#include "proto/wire/world/bulk.h"
#include "proto/wire/world/entity.h"
#include "proto/wire/world/label.h"
#include "proto/wire/world/lighting.h"
#include "proto/wire/world/message.h"
#include "proto/wire/world/motion.h"
#include "proto/wire/world/navigation.h"
#include "sim/base/error.h"

namespace orrery::wire {
namespace {

std::vector<std::string> Strings(const google::protobuf::RepeatedPtrField<std::string>& strings) {
  return {strings.begin(), strings.end()};
}

TransformPatch PatchFrom(const v1::Transform& transform) {
  TransformPatch patch;
  if (transform.has_position()) patch.position = FromProto(transform.position());
  if (transform.has_rotation()) patch.rotation = FromProto(transform.rotation());
  if (transform.has_scale()) patch.scale = FromProto(transform.scale());
  return patch;
}

// The traits that Spawn and UpdateEntity spell alike.
template <typename Message>
absl::StatusOr<TraitsPatch> TraitsFrom(const Message& message) {
  TraitsPatch patch;
  ORRERY_RETURN_IF_ERROR(ReadAttributes(message.attributes(), patch));
  if (message.has_tint()) patch.tint = FromProto(message.tint());
  if (message.has_always_visible()) patch.always_visible = message.always_visible();
  if (message.has_solid()) patch.solid = message.solid();
  if (message.has_label()) patch.label.emplace(FromProto(message.label()));
  if (message.has_collider()) patch.collider = message.collider();
  if (message.has_collision()) patch.collision.emplace(FromProto(message.collision()));
  if (message.has_droppable()) patch.droppable = message.droppable();
  return patch;
}

// The edits of a Spawn or an Animate.
template <typename Message>
std::vector<ControllerEdit> EditsFrom(const Message& message) {
  std::vector<ControllerEdit> edits;
  if (message.has_animation()) edits.emplace_back(FromProto(message.animation()));
  if constexpr (requires { message.layers(); }) {
    for (const v1::Animation& layer : message.layers()) edits.emplace_back(FromProto(layer));
  }
  for (const v1::NodeOverride& node : message.nodes()) edits.emplace_back(FromProto(node));
  for (const v1::MorphOverride& morph : message.morphs()) edits.emplace_back(FromProto(morph));
  if (message.has_look_at()) edits.emplace_back(FromProto(message.look_at()));
  for (const v1::TwoBoneIk& ik : message.ik()) edits.emplace_back(FromProto(ik));
  return edits;
}

absl::StatusOr<Command> Read(const v1::Scatter& message) {
  absl::StatusOr<Spawn> entity = FromProto(message.entity());
  if (!entity.ok()) return Within("entity", entity.status());
  Scatter scatter{.entity = *std::move(entity),
                  .count = message.count(),
                  .seed = message.seed(),
                  .random_yaw = message.random_yaw(),
                  .random_phase = message.random_phase(),
                  .on_ground = message.on_ground()};
  if (message.has_box()) {
    scatter.area = FromProto(message.box());
  } else if (message.has_disc()) {
    scatter.area = FromProto(message.disc());
  } else {
    return InvalidArgument("INVALID_REGION", "give a box or a disc to spread the copies over");
  }
  if (message.has_scale()) {
    scatter.min_scale = message.scale().min();
    scatter.max_scale = message.scale().max();
  }
  for (const v1::Color& tint : message.tints()) scatter.tints.push_back(FromProto(tint));
  if (message.has_paths()) {
    const v1::Scatter::Paths& paths = message.paths();
    Scatter::Wander wander;
    if (paths.has_points()) wander.points = paths.points();
    if (paths.has_radius()) wander.radius = paths.radius();
    if (paths.has_speed()) {
      wander.min_speed = paths.speed().min();
      wander.max_speed = paths.speed().max();
    }
    scatter.wander = wander;
  }
  return scatter;
}

absl::StatusOr<Command> Read(const v1::SetMotions& message) {
  ORRERY_ASSIGN_OR_RETURN(std::vector<NewMotion> motions, FromProto(message.motions()));
  return SetMotions{message.entity(), std::move(motions)};
}

absl::StatusOr<Command> Read(const v1::MoveTo& message) {
  if (!message.has_position()) return InvalidArgument("INVALID_COMMAND", "position is required");
  return MoveTo{message.entity(), FromProto(message.position()),
                message.has_speed() ? message.speed() : 1,
                !message.has_face_forward() || message.face_forward()};
}

absl::StatusOr<Command> Read(const v1::UpdateEntity& message) {
  Update update{.entity = message.entity()};
  if (message.has_model()) update.model = message.model();
  ORRERY_ASSIGN_OR_RETURN(update.traits, TraitsFrom(message));
  if (message.has_tags()) update.traits.tags = Strings(message.tags().tags());
  if (message.has_audience()) update.traits.audience = Strings(message.audience().names());
  update.traits.add_tags = Strings(message.add_tags());
  update.traits.remove_tags = Strings(message.remove_tags());
  update.traits.show_all_nodes = message.show_all_nodes();
  update.traits.hide_nodes = Strings(message.hide_nodes());
  update.traits.show_nodes = Strings(message.show_nodes());
  if (message.has_variant()) update.traits.variant = message.variant();
  return update;
}

absl::StatusOr<Command> Read(const v1::SetLighting& message) {
  const absl::StatusOr<Lighting> lighting = FromProto(message.lighting());
  if (!lighting.ok()) return Within("lighting", lighting.status());
  return SetLighting{*lighting, message.reset()};
}

absl::StatusOr<Command> Read(const v1::Command& command) {
  switch (command.kind_case()) {
    case v1::Command::kSpawn:
      return FromProto(command.spawn());
    case v1::Command::kScatter:
      return Read(command.scatter());
    case v1::Command::kDespawn:
      if (command.despawn().has_tag()) return DespawnTagged{command.despawn().tag()};
      return Despawn{command.despawn().entity(), command.despawn().if_present()};
    case v1::Command::kSetTransform:
      return SetTransform{command.set_transform().entity(),
                          PatchFrom(command.set_transform().transform()),
                          command.set_transform().over_seconds()};
    case v1::Command::kSetMotions:
      return Read(command.set_motions());
    case v1::Command::kMoveTo:
      return Read(command.move_to());
    case v1::Command::kNavigate:
      return FromProto(command.navigate());
    case v1::Command::kSteer:
      return Steer{command.steer().entity(), FromProto(command.steer().velocity())};
    case v1::Command::kSetParent:
      return SetParent{command.set_parent().entity(), command.set_parent().parent(),
                       command.set_parent().socket(), command.set_parent().keep_world()};
    case v1::Command::kAnimate:
      return Animate{command.animate().entity(), EditsFrom(command.animate())};
    case v1::Command::kUpdate:
      return Read(command.update());
    case v1::Command::kSetLighting:
      return Read(command.set_lighting());
    case v1::Command::kSetTransforms:
      return FromProto(command.set_transforms());
    case v1::Command::kSetNodes:
      return FromProto(command.set_nodes());
    case v1::Command::kMessage:
      return FromProto(command.message());
    case v1::Command::KIND_NOT_SET:
      break;
  }
  return InvalidArgument("INVALID_COMMAND", "the command is empty; give one, such as spawn");
}

std::string PathTo(const v1::Command& command, size_t index) {
  const auto* const kind = v1::Command::descriptor()->FindFieldByNumber(command.kind_case());
  return absl::StrFormat("commands[%d]%s", index, kind != nullptr ? "." + kind->json_name() : "");
}

}  // namespace

absl::StatusOr<std::vector<Command>> FromProto(
    const google::protobuf::RepeatedPtrField<v1::Command>& commands) {
  std::vector<Command> result;
  for (const v1::Command& message : commands) {
    absl::StatusOr<Command> command = Read(message);
    if (!command.ok()) return Within(PathTo(message, result.size()), command.status());
    result.push_back(*std::move(command));
  }
  return result;
}

absl::StatusOr<Spawn> FromProto(const v1::Spawn& spawn) {
  Spawn result{.name = spawn.name(),
               .socket = spawn.socket(),
               .transform = PatchFrom(spawn.transform()),
               .animation = EditsFrom(spawn)};
  if (spawn.has_model()) result.model = spawn.model();
  if (spawn.has_parent()) result.parent = spawn.parent();
  if (spawn.has_glide()) result.glide = FromProto(spawn.glide());
  if (spawn.has_agent()) {
    ORRERY_ASSIGN_OR_RETURN(Agent agent, FromProto(spawn.agent()));
    result.agent = std::make_shared<const Agent>(std::move(agent));
  }
  if (spawn.has_controller()) {
    absl::StatusOr<NamedController> controller = FromProto(spawn.controller());
    if (!controller.ok()) return Within("controller", controller.status());
    result.controller = std::make_shared<const NamedController>(*std::move(controller));
  }
  if (!spawn.motions().empty()) {
    ORRERY_ASSIGN_OR_RETURN(result.motions, FromProto(spawn.motions()));
  }
  ORRERY_ASSIGN_OR_RETURN(result.traits, TraitsFrom(spawn));
  if (!spawn.tags().empty()) result.traits.tags = Strings(spawn.tags());
  if (!spawn.audience().empty()) result.traits.audience = Strings(spawn.audience());
  result.traits.show_all_nodes = !spawn.hidden_nodes().empty();
  result.traits.hide_nodes = Strings(spawn.hidden_nodes());
  result.traits.show_nodes = Strings(spawn.shown_nodes());
  if (spawn.has_variant()) result.traits.variant = spawn.variant();
  ORRERY_ASSIGN_OR_RETURN(result.if_exists, FromProto(spawn.if_exists()));
  return result;
}

absl::StatusOr<IfExists> FromProto(v1::IfExists if_exists) {
  switch (if_exists) {
    case v1::IF_EXISTS_UNSPECIFIED:
    case v1::IF_EXISTS_FAIL:
      return IfExists::kFail;
    case v1::IF_EXISTS_KEEP:
      return IfExists::kKeep;
    case v1::IF_EXISTS_UPDATE:
      return IfExists::kUpdate;
    default:
      return InvalidArgument("INVALID_ENUM", "ifExists is %d, which is no IfExists", if_exists);
  }
}

}  // namespace orrery::wire
