#include "proto/wire/animation/animation.h"
#include "proto/wire/animation/loop.h"
#include "proto/wire/geometry/geometry.h"

namespace orrery::wire {

AnimationPatch FromProto(const v1::Animation& message) {
  AnimationPatch patch{.one_shot = message.one_shot(), .layer = message.layer()};
  if (message.has_clip()) patch.clip = message.clip();
  if (message.has_time()) patch.time = message.time();
  if (message.has_advance()) patch.advance = message.advance();
  if (message.has_start_time()) patch.start_time = message.start_time();
  if (message.has_speed()) patch.speed = message.speed();
  if (message.has_paused()) patch.paused = message.paused();
  if (message.loop() != v1::LOOP_UNSPECIFIED) patch.loop = FromProto(message.loop());
  if (message.has_fade_seconds()) patch.fade_seconds = message.fade_seconds();
  if (message.has_weight()) patch.weight = message.weight();
  if (message.has_additive()) patch.additive = message.additive();
  if (message.has_mask()) {
    patch.mask.emplace(message.mask().nodes().begin(), message.mask().nodes().end());
  }
  return patch;
}

void ToProto(const AnimationPatch& patch, v1::Animation* message) {
  message->set_one_shot(patch.one_shot);
  message->set_layer(patch.layer);
  if (patch.clip) message->set_clip(*patch.clip);
  if (patch.time) message->set_time(*patch.time);
  if (patch.advance) message->set_advance(*patch.advance);
  if (patch.start_time) message->set_start_time(*patch.start_time);
  if (patch.speed) message->set_speed(*patch.speed);
  if (patch.paused) message->set_paused(*patch.paused);
  if (patch.loop) message->set_loop(ToProto(*patch.loop));
  if (patch.fade_seconds) message->set_fade_seconds(*patch.fade_seconds);
  if (patch.weight) message->set_weight(*patch.weight);
  if (patch.additive) message->set_additive(*patch.additive);
  if (patch.mask) {
    message->mutable_mask()->mutable_nodes()->Assign(patch.mask->begin(), patch.mask->end());
  }
}

NodePatch FromProto(const v1::NodeOverride& message) {
  NodePatch patch{
      .node = message.node(), .over_seconds = message.over_seconds(), .release = message.release()};
  if (message.has_position()) patch.position = FromProto(message.position());
  if (message.has_rotation()) patch.rotation = FromProto(message.rotation());
  if (message.has_scale()) patch.scale = FromProto(message.scale());
  if (message.has_axis()) patch.axis = FromProto(message.axis());
  if (message.has_degrees()) patch.degrees = message.degrees();
  return patch;
}

void ToProto(const NodePatch& patch, v1::NodeOverride* message) {
  message->set_node(patch.node);
  message->set_over_seconds(patch.over_seconds);
  message->set_release(patch.release);
  if (patch.position) ToProto(*patch.position, message->mutable_position());
  if (patch.rotation) ToProto(*patch.rotation, message->mutable_rotation());
  if (patch.scale) ToProto(*patch.scale, message->mutable_scale());
  if (patch.axis) ToProto(*patch.axis, message->mutable_axis());
  if (patch.degrees) message->set_degrees(*patch.degrees);
}

MorphPatch FromProto(const v1::MorphOverride& message) {
  MorphPatch patch{.node = message.node(),
                   .target = message.target(),
                   .over_seconds = message.over_seconds(),
                   .release = message.release()};
  if (message.has_weight()) patch.weight = message.weight();
  return patch;
}

void ToProto(const MorphPatch& patch, v1::MorphOverride* message) {
  message->set_node(patch.node);
  message->set_target(patch.target);
  message->set_over_seconds(patch.over_seconds);
  message->set_release(patch.release);
  if (patch.weight) message->set_weight(*patch.weight);
}

}  // namespace orrery::wire
