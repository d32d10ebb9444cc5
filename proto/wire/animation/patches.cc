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

MorphPatch FromProto(const v1::MorphOverride& message) {
  MorphPatch patch{.node = message.node(),
                   .target = message.target(),
                   .over_seconds = message.over_seconds(),
                   .release = message.release()};
  if (message.has_weight()) patch.weight = message.weight();
  return patch;
}

}  // namespace orrery::wire
