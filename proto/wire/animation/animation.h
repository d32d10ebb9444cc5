#pragma once

#include <absl/status/statusor.h>

#include "orrery/v1/animation.pb.h"
#include "sim/anim/controller.h"
#include "sim/anim/edit.h"
#include "sim/anim/named_controller.h"

namespace orrery::wire {

// Patches are copied as they are; Edit is what checks them.
AnimationPatch FromProto(const v1::Animation& message);
NodePatch FromProto(const v1::NodeOverride& message);
MorphPatch FromProto(const v1::MorphOverride& message);
LookAtPatch FromProto(const v1::LookAt& message);
IkPatch FromProto(const v1::TwoBoneIk& message);

ConstraintTarget FromProto(const v1::ConstraintTarget& message);
void ToProto(const ConstraintTarget& target, v1::ConstraintTarget* message);

absl::StatusOr<NamedController> FromProto(const v1::Controller& message);

// A controller comes back equal. Its names are those of `rig`, against which it is checked.
absl::StatusOr<Controller> FromProto(const v1::Controller& message, const Rig& rig);
void ToProto(const Controller& controller, const Rig& rig, v1::Controller* message);

}  // namespace orrery::wire
