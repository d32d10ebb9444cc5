#include "proto/wire/animation/animation.h"
#include "proto/wire/animation/loop.h"
#include "proto/wire/animation/root_motion.h"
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
  if (message.has_blend_space()) {
    BlendSpace& space = patch.blend_space.emplace();
    for (const v1::BlendSpace::Point& point : message.blend_space().points()) {
      space.points.push_back({point.clip(), point.position()});
    }
  }
  if (message.has_locomotion()) {
    const v1::Locomotion& given = message.locomotion();
    Locomotion& locomotion = patch.locomotion.emplace();
    locomotion.clips.assign(given.clips().begin(), given.clips().end());
    locomotion.speeds.assign(given.speeds().begin(), given.speeds().end());
    if (given.has_transition_seconds()) locomotion.transition_seconds = given.transition_seconds();
  }
  if (message.has_parameter()) patch.parameter = message.parameter();
  if (message.root_motion() != v1::ROOT_MOTION_UNSPECIFIED) {
    patch.root_motion = FromProto(message.root_motion());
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

LookAtPatch FromProto(const v1::LookAt& message) {
  LookAtPatch patch{.nodes = {message.nodes().begin(), message.nodes().end()},
                    .fade_seconds = message.fade_seconds(),
                    .release = message.release()};
  if (message.has_target()) patch.target = FromProto(message.target());
  if (message.has_forward()) patch.forward = FromProto(message.forward());
  if (message.has_max_degrees()) patch.max_degrees = message.max_degrees();
  if (message.has_weight()) patch.weight = message.weight();
  return patch;
}

IkPatch FromProto(const v1::TwoBoneIk& message) {
  IkPatch patch{.nodes = {message.nodes().begin(), message.nodes().end()},
                .fade_seconds = message.fade_seconds(),
                .release = message.release()};
  if (message.has_target()) patch.target = FromProto(message.target());
  if (message.has_pole()) patch.pole = FromProto(message.pole());
  if (message.has_max_degrees()) patch.max_degrees = message.max_degrees();
  if (message.has_min_bend_degrees()) patch.min_bend_degrees = message.min_bend_degrees();
  if (message.has_max_bend_degrees()) patch.max_bend_degrees = message.max_bend_degrees();
  if (message.has_weight()) patch.weight = message.weight();
  return patch;
}

ConstraintTarget FromProto(const v1::ConstraintTarget& message) {
  return {message.entity(), message.node(), FromProto(message.position()), message.model_space()};
}

void ToProto(const ConstraintTarget& target, v1::ConstraintTarget* message) {
  message->set_entity(target.entity);
  message->set_node(target.node);
  if (target.position != glm::dvec3(0)) ToProto(target.position, message->mutable_position());
  message->set_model_space(target.model_space);
}

}  // namespace orrery::wire
