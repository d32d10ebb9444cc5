#pragma once

#include "orrery/v1/entity.pb.h"
#include "sim/world/entities/label.h"

namespace orrery::wire {

// It leaves out the members that have their defaults.
void ToProto(const Label& label, v1::Label* out);
// The result is not yet validated.
Label FromProto(const v1::Label& message);

}  // namespace orrery::wire
