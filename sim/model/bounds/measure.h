#pragma once

#include "sim/model/model.h"

namespace orrery {

// Fills in the bounds of the rig of a model that is otherwise checked and baked. They always hold;
// they fit less closely where a close fit would take long to find.
void Measure(Model& model);

}  // namespace orrery
