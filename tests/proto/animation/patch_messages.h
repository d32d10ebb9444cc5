// Patches as a client would write them, to hold the server's reading against.

#pragma once

#include "proto/wire/animation/animation.h"
#include "proto/wire/animation/loop.h"
#include "proto/wire/animation/root_motion.h"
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
  if (patch.blend_space) {
    for (const auto& [clip, position] : patch.blend_space->points) {
      v1::BlendSpace::Point* const point = message->mutable_blend_space()->add_points();
      point->set_clip(clip);
      point->set_position(position);
    }
  }
  if (const auto& given = patch.locomotion) {
    v1::Locomotion* const locomotion = message->mutable_locomotion();
    locomotion->mutable_clips()->Assign(given->clips.begin(), given->clips.end());
    locomotion->mutable_speeds()->Assign(given->speeds.begin(), given->speeds.end());
    locomotion->set_transition_seconds(given->transition_seconds);
  }
  if (patch.parameter) message->set_parameter(*patch.parameter);
  if (patch.root_motion) message->set_root_motion(ToProto(*patch.root_motion));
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

template <typename Patch, typename Message>
void WriteConstraintPatch(const Patch& patch, Message* message) {
  message->mutable_nodes()->Assign(patch.nodes.begin(), patch.nodes.end());
  message->set_fade_seconds(patch.fade_seconds);
  message->set_release(patch.release);
  if (patch.target) ToProto(*patch.target, message->mutable_target());
  if (patch.max_degrees) message->set_max_degrees(*patch.max_degrees);
  if (patch.weight) message->set_weight(*patch.weight);
}

inline void ToProto(const LookAtPatch& patch, v1::LookAt* message) {
  WriteConstraintPatch(patch, message);
  if (patch.forward) ToProto(*patch.forward, message->mutable_forward());
}

inline void ToProto(const IkPatch& patch, v1::TwoBoneIk* message) {
  WriteConstraintPatch(patch, message);
  if (patch.pole) ToProto(*patch.pole, message->mutable_pole());
  if (patch.min_bend_degrees) message->set_min_bend_degrees(*patch.min_bend_degrees);
  if (patch.max_bend_degrees) message->set_max_bend_degrees(*patch.max_bend_degrees);
}

}  // namespace orrery::wire
