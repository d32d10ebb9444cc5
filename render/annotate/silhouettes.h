#pragma once

#include <span>

#include "render/annotate/annotation.h"

namespace orrery::render {

// Sets each annotation's `occlusion` and `truncation`, by drawing its instance with nothing in
// front of it. The annotations have their pixels and boxes, from `ids`, the list's picture.
absl::Status MeasureSilhouettes(DrawList list, const Frame& ids, std::span<Annotation> annotations,
                                DrawFunction draw);

}  // namespace orrery::render
