// Patches as a client would write them, to hold the server's reading against.

#pragma once

#include "proto/wire/animation/animation.h"
#include "proto/wire/animation/loop.h"
#include "proto/wire/geometry/geometry.h"

namespace orrery::wire {

inline void ToProto(const AnimationPatch& patch, v1::Animation* message) {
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

inline void ToProto(const NodePatch& patch, v1::NodeOverride* message) {
  message->set_node(patch.node);
  message->set_over_seconds(patch.over_seconds);
  message->set_release(patch.release);
  if (patch.position) ToProto(*patch.position, message->mutable_position());
  if (patch.rotation) ToProto(*patch.rotation, message->mutable_rotation());
  if (patch.scale) ToProto(*patch.scale, message->mutable_scale());
  if (patch.axis) ToProto(*patch.axis, message->mutable_axis());
  if (patch.degrees) message->set_degrees(*patch.degrees);
}

inline void ToProto(const MorphPatch& patch, v1::MorphOverride* message) {
  message->set_node(patch.node);
  message->set_target(patch.target);
  message->set_over_seconds(patch.over_seconds);
  message->set_release(patch.release);
  if (patch.weight) message->set_weight(*patch.weight);
}

}  // namespace orrery::wire
