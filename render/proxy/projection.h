#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "render/proxy/simplifier.h"
#include "render/proxy/surface.h"

namespace orrery::render {

// Where a sample of the original surface lands on a simplified one.
struct ProjectedSample {
  uint32_t face = 0;
  glm::vec3 weights{1, 0, 0};  // Barycentric.
  float distance = 0;
};

// Takes each sample to the nearest face, preferring those of its own node that face as it does. So
// a detail that has vanished leaves its colour on what was beneath it. `simplified` has faces.
std::vector<ProjectedSample> ProjectSamples(std::span<const Surface::Sample> samples,
                                            const SimplifiedSurface& simplified);

}  // namespace orrery::render
