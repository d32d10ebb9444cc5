#include <algorithm>

#include "proto/wire/animation/animation.h"
#include "proto/wire/animation/loop.h"
#include "proto/wire/animation/root_motion.h"
#include "proto/wire/geometry/geometry.h"
#include "sim/base/error.h"
#include "sim/model/naming.h"

namespace orrery::wire {
namespace {

using Message = v1::Controller;

void Write(const glm::vec3& vector, v1::Vec3* out) { ToProto(glm::dvec3(vector), out); }
glm::vec3 Read(const v1::Vec3& vector) { return FromProto(vector); }

void Write(const Turn& turn, Message::Turn* out) {
  ToProto(glm::dquat(turn.base), out->mutable_base());
  Write(turn.axis, out->mutable_axis());
  out->set_degrees(turn.degrees);
}
Turn Read(const Message::Turn& turn) {
  return {FromProto(turn.base()), Read(turn.axis()), turn.degrees()};
}

void Write(const Fade& fade, Message::Fade* out) {
  out->set_start_time(fade.start_time);
  out->set_seconds(fade.seconds);
}
Fade Read(const Message::Fade& fade) { return {fade.start_time(), fade.seconds()}; }

// A value that was set at once travels without its `from` and its fade.
template <typename T, typename TweenMessage>
void Write(const Tween<T>& tween, TweenMessage* out) {
  const bool fades = tween.fade != Fade();
  if constexpr (std::is_same_v<T, double>) {
    out->set_to(tween.to);
    if (fades) out->set_from(tween.from);
  } else {
    Write(tween.to, out->mutable_to());
    if (fades) Write(tween.from, out->mutable_from());
  }
  if (fades) Write(tween.fade, out->mutable_fade());
  out->set_releasing(tween.releasing);
}

double Read(double number) { return number; }

template <typename TweenMessage>
auto ReadTween(const TweenMessage& tween) -> Tween<decltype(Read(tween.to()))> {
  return {Read(tween.has_fade() ? tween.from() : tween.to()), Read(tween.to()), Read(tween.fade()),
          tween.releasing()};
}

void Write(const Playback& playback, const Rig& rig, Message::Playback* out) {
  if (playback.clip != kNone) out->set_clip(rig.clips[playback.clip].name);
  out->set_time(playback.start_phase);
  out->set_start_time(playback.start_time);
  out->set_speed(playback.speed);
  out->set_loop(ToProto(playback.loop));
  out->set_paused(playback.paused);
  out->set_start_share(playback.start_share);
}

Playback Read(const Message::Playback& message, NamedController& names) {
  names.clips.push_back(message.clip());
  return Playback{.start_time = message.start_time(),
                  .start_phase = message.time(),
                  .speed = message.has_speed() ? message.speed() : 1,
                  .start_share = message.start_share(),
                  .loop = FromProto(message.loop()),
                  .paused = message.paused()};
}

void Write(const Blend& blend, const Rig& rig, Message::Blend* out) {
  for (const Blend::Point& point : blend.points) {
    Message::Blend::Point* const message = out->add_points();
    message->set_clip(rig.clips[point.clip].name);
    message->set_position(point.position);
    message->set_cycles(point.cycles);
    message->set_offset(point.offset);
  }
  Write(blend.parameter, out->mutable_parameter());
  out->set_phase(blend.phase);
  out->set_start(blend.start);
  out->set_rate(blend.rate);
  out->set_start_rate(blend.start_rate);
  out->set_ramp_seconds(blend.ramp_seconds);
  if (!blend.gait) return;
  out->mutable_gait()->set_speed(blend.gait->speed);
  out->mutable_gait()->set_transition_seconds(blend.gait->transition_seconds);
}

Blend Read(const Message::Blend& message, NamedController& names) {
  std::vector<Blend::Point> points;
  for (const Message::Blend::Point& point : message.points()) {
    names.clips.push_back(point.clip());
    points.push_back(
        {.position = point.position(), .offset = point.offset(), .cycles = point.cycles()});
  }
  Blend blend{.points = SharedArray<Blend::Point>(points),
              .parameter = ReadTween(message.parameter()),
              .phase = message.phase(),
              .start = message.start(),
              .rate = message.rate(),
              .start_rate = message.start_rate(),
              .ramp_seconds = message.ramp_seconds()};
  if (message.has_gait())
    blend.gait = {message.gait().speed(), message.gait().transition_seconds()};
  return blend;
}

void Write(const Layer& layer, const Rig& rig, Message::Layer* out) {
  out->set_layer(layer.index);
  for (const Playback& playback : layer.clips) {
    Write(playback, rig,
          &playback == &layer.clips.back() ? out->mutable_playing() : out->add_fading());
  }
  if (layer.fade != Fade()) Write(layer.fade, out->mutable_fade());
  out->set_one_shot(layer.one_shot);
  if (*layer.weight != kFullWeight) Write(*layer.weight, out->mutable_weight());
  for (const int node : *layer.mask) out->add_mask(rig.skeleton.names[node]);
  out->set_additive(layer.additive);
  if (layer.blend) Write(*layer.blend, rig, out->mutable_blend());
  if (layer.root_motion != RootMotion::kAuthored) out->set_root_motion(ToProto(layer.root_motion));
}

absl::StatusOr<Layer> Read(const Message::Layer& message, NamedController& names) {
  if (message.layer() < 0 || message.layer() >= kMaxLayers) {
    return InvalidArgument("INVALID_CONTROLLER", "layer is %d; it must be from 0 to %d",
                           message.layer(), kMaxLayers - 1);
  }
  Layer layer{.fade = Read(message.fade()),
              .index = static_cast<uint8_t>(message.layer()),
              .additive = message.additive(),
              .one_shot = message.one_shot(),
              .root_motion = FromProto(message.root_motion())};
  for (const Message::Playback& fading : message.fading()) {
    layer.clips.push_back(Read(fading, names));
  }
  layer.clips.push_back(Read(message.playing(), names));
  if (message.fading().empty()) layer.clips[0].start_share = 1;
  if (message.has_blend()) layer.blend = Read(message.blend(), names);
  if (message.has_weight()) layer.weight = ReadTween(message.weight());
  layer.mask = std::vector<int>(message.mask_size());
  names.nodes.insert(names.nodes.end(), message.mask().begin(), message.mask().end());
  return layer;
}

void Write(const NodeOverride& node, const Rig& rig, Message::Node* out) {
  out->set_node(rig.skeleton.names[node.node]);
  if (node.position) Write(*node.position, out->mutable_position());
  if (node.rotation) Write(*node.rotation, out->mutable_rotation());
  if (node.scale) Write(*node.scale, out->mutable_scale());
}

NodeOverride Read(const Message::Node& message, NamedController& names) {
  names.nodes.push_back(message.node());
  NodeOverride node;
  if (message.has_position()) node.position = ReadTween(message.position());
  if (message.has_rotation()) node.rotation = ReadTween(message.rotation());
  if (message.has_scale()) node.scale = ReadTween(message.scale());
  return node;
}

void Write(const MorphOverride& morph, const Rig& rig, Message::Morph* out) {
  out->set_node(rig.skeleton.names[NodeOfMorph(rig.skeleton, morph.morph)]);
  out->set_target(rig.skeleton.morph_names[morph.morph]);
  Write(morph.weight, out->mutable_weight());
}

MorphOverride Read(const Message::Morph& message, NamedController& names) {
  names.morphs.push_back({message.node(), message.target()});
  return {.weight = ReadTween(message.weight())};
}

void Write(const Constraint& constraint, const Rig& rig, Message::Constraint* out) {
  out->set_kind(constraint.kind == Constraint::Kind::kLookAt
                    ? Message::Constraint::KIND_LOOK_AT
                    : Message::Constraint::KIND_TWO_BONE_IK);
  for (const int node : constraint.nodes) out->add_nodes(rig.skeleton.names[node]);
  for (const Constraint::Aim& aim : constraint.aims) {
    Message::Constraint::Aim* const message = out->add_aims();
    if (!aim.absent) ToProto(aim.target, message->mutable_target());
    message->set_start_share(aim.start_share);
    message->set_absent(aim.absent);
  }
  if (constraint.fade != Fade()) Write(constraint.fade, out->mutable_fade());
  Write(constraint.weight, out->mutable_weight());
  if (constraint.axis != glm::vec3(0)) Write(constraint.axis, out->mutable_axis());
  out->set_max_degrees(constraint.max_degrees);
  out->set_min_bend_degrees(constraint.min_bend_degrees);
  out->set_max_bend_degrees(constraint.max_bend_degrees);
}

// An unknown kind stays unknown, for Validate to refuse.
Constraint::Kind Read(Message::Constraint::Kind kind) {
  if (kind == Message::Constraint::KIND_LOOK_AT) return Constraint::Kind::kLookAt;
  return kind == Message::Constraint::KIND_TWO_BONE_IK ? Constraint::Kind::kTwoBoneIk
                                                       : Constraint::Kind{0xFF};
}

Constraint Read(const Message::Constraint& message, NamedController& names) {
  Constraint constraint{.kind = Read(message.kind()),
                        .fade = Read(message.fade()),
                        .weight = ReadTween(message.weight()),
                        .axis = Read(message.axis()),
                        .max_degrees = message.max_degrees(),
                        .min_bend_degrees = message.min_bend_degrees(),
                        .max_bend_degrees = message.max_bend_degrees()};
  constraint.nodes.resize(message.nodes_size());
  names.nodes.insert(names.nodes.end(), message.nodes().begin(), message.nodes().end());
  for (const Message::Constraint::Aim& aim : message.aims()) {
    constraint.aims.push_back({FromProto(aim.target()), aim.start_share(), aim.absent()});
  }
  return constraint;
}

}  // namespace

absl::StatusOr<NamedController> FromProto(const v1::Controller& message) {
  NamedController named;
  for (const Message::Layer& layer : message.layers()) {
    ORRERY_ASSIGN_OR_RETURN(named.controller.layers.emplace_back(), Read(layer, named));
  }
  std::vector<NodeOverride> nodes;
  for (const Message::Node& node : message.nodes()) nodes.push_back(Read(node, named));
  named.controller.nodes = std::move(nodes);
  std::vector<MorphOverride> morphs;
  for (const Message::Morph& morph : message.morphs()) morphs.push_back(Read(morph, named));
  named.controller.morphs = std::move(morphs);
  std::vector<Constraint> constraints;
  for (const Message::Constraint& constraint : message.constraints()) {
    constraints.push_back(Read(constraint, named));
  }
  named.controller.constraints = std::move(constraints);
  return named;
}

absl::StatusOr<Controller> FromProto(const v1::Controller& message, const Rig& rig) {
  ORRERY_ASSIGN_OR_RETURN(const NamedController named, FromProto(message));
  return Bind(named, rig);
}

void ToProto(const Controller& controller, const Rig& rig, v1::Controller* message) {
  message->Clear();
  for (const Layer& layer : controller.layers) Write(layer, rig, message->add_layers());
  for (const NodeOverride& node : *controller.nodes) Write(node, rig, message->add_nodes());
  for (const MorphOverride& morph : *controller.morphs) Write(morph, rig, message->add_morphs());
  for (const Constraint& constraint : *controller.constraints) {
    Write(constraint, rig, message->add_constraints());
  }
}

}  // namespace orrery::wire
