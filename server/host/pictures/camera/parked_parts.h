// Authors park spare parts far from a model. Framed together with those, the model would be a
// speck.

#pragma once

#include <absl/functional/function_ref.h>

#include <array>
#include <optional>
#include <span>

#include "sim/math/shapes.h"

namespace orrery::server {

using TriangleVisitor = absl::FunctionRef<void(const std::array<glm::dvec3, 3>&)>;

// The box around a model without the tiny parts that lie far from it, or nothing if it has none.
// `points` are the model's vertices, or boxes' corners round them. `visit_triangles` is only called
// if those fall into groups that lie far apart.
std::optional<Box> WithoutParkedParts(std::span<const glm::dvec3> points,
                                      absl::FunctionRef<void(TriangleVisitor)> visit_triangles);

}  // namespace orrery::server
