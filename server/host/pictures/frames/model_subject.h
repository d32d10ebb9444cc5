// What the camera of a thumbnail has to take in.

#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <optional>
#include <stop_token>
#include <vector>

#include "sim/math/shapes.h"
#include "sim/model/model.h"
#include "sim/model/pose.h"

namespace orrery::server {

// In model space.
struct ModelOutline {
  // For each frame, points around all that it shows, but for parked parts.
  std::vector<std::vector<glm::dvec3>> frames;
  Box whole;                // Also around those.
  std::optional<Box> main;  // Around the rest, if there are parked parts.
};

absl::StatusOr<ModelOutline> OutlineOf(const Model& model, int frames,
                                       absl::FunctionRef<Pose(int frame)> pose_at,
                                       const std::stop_token& stop);

// A floor under `points`: its middle, and half its side.
Sphere FloorUnder(const std::vector<glm::dvec3>& points);

// Adds points around the part of the shadow on that floor that is easy to see.
void IncludeFloorShadow(const Sphere& floor, std::vector<glm::dvec3>& points);

}  // namespace orrery::server
