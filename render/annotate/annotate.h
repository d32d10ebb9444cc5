#pragma once

#include <span>
#include <vector>

#include "render/annotate/annotation.h"

namespace orrery::render {

inline constexpr size_t kMaxAnnotations = 2000;
inline constexpr size_t kMaxKeypoints = 250'000;  // In one picture.

struct Annotations {
  std::vector<Annotation> instances;  // In the list's order.
  // Those past the kMaxAnnotations that have the most pixels, or past the triangle budget.
  int left_out = 0;
};

// Describes those of `instances` that show in the list's picture of ids. It draws that picture, the
// depth for joints, and silhouettes. The instances' ids differ, and none is 0.
absl::StatusOr<Annotations> Annotate(DrawList list, std::span<const int> instances, bool joints,
                                     DrawFunction draw);

}  // namespace orrery::render
