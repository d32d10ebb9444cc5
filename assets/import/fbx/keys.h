// The two ways in which FBX stores a Curve. One without keys is empty.

#pragma once

#include "assets/import/convert/curve.h"
#include "assets/import/fbx/record.h"

namespace orrery::assets::fbx {

double TicksPerSecond(const Document& document);

// From an AnimationCurve object of version 7.
Curve ReadCurve(const Record& record, const Document& document);

// From a Channel in a take of version 6.
Curve ReadChannel(const Record& record, const Document& document);

}  // namespace orrery::assets::fbx
