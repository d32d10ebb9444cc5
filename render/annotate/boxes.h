#pragma once

#include <span>

#include "render/annotate/annotation.h"

namespace orrery::render {

// Sets each annotation's `box_3d` and `full_box`, around its posed vertices. The annotations have
// their pixels and boxes already. Those with the most pixels go first. Past 50 million vertices,
// the rest get the looser boxes of their nodes.
void MeasureBoxes(const DrawList& list, std::span<Annotation> annotations);

}  // namespace orrery::render
