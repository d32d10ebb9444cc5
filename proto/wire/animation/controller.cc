#include <algorithm>

#include "proto/wire/animation/animation.h"
#include "proto/wire/animation/loop.h"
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
}

absl::StatusOr<Layer> Read(const Message::Layer& message, NamedController& names) {
  if (message.layer() < 0 || message.layer() >= kMaxLayers) {
    return InvalidArgument("INVALID_CONTROLLER", "layer is %d; it must be from 0 to %d",
                           message.layer(), kMaxLayers - 1);
  }
  Layer layer{.fade = Read(message.fade()),
              .index = static_cast<uint8_t>(message.layer()),
              .additive = message.additive(),
              .one_shot = message.one_shot()};
  for (const Message::Playback& fading : message.fading()) {
    layer.clips.push_back(Read(fading, names));
  }
  layer.clips.push_back(Read(message.playing(), names));
  if (message.fading().empty()) layer.clips[0].start_share = 1;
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
}

}  // namespace orrery::wire
