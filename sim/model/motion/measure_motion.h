#pragma once

#include "sim/model/rig.h"

namespace orrery {

// Fills in the `motion` of each clip of a rig that is checked, baked and has its part boxes. It
// goes by geometry and never by names, so it works for any number of legs. Once a rig's clips have
// taken far more work than any character's do, the rest are left without motion.
void MeasureMotions(Rig& rig);

// Whether its root exists and its numbers are in range.
bool IsValidMotion(const ClipMotion& motion, int node_count);

}  // namespace orrery
