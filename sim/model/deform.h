// Morphing and skinning on the CPU: what the vertex shader does, for bounds and picking.

#pragma once

#include <vector>

#include "sim/math/shapes.h"
#include "sim/model/model.h"
#include "sim/model/pose.h"

namespace orrery {

// Where `pose` puts each vertex of `primitive`, in model space. The primitive is one of the part's
// mesh.
std::vector<glm::vec3> DeformedPositions(const Model& model, const Part& part,
                                         const Primitive& primitive, const Pose& pose);

// The box around the deformed vertices that indices use, under an affine `placement`. Empty for a
// model that shows no geometry.
Box ExactBounds(const Model& model, const Pose& pose, const glm::dmat4& placement = glm::dmat4(1));

// The same without lines and points, unless the model has nothing else.
Box TriangleBounds(const Model& model, const Pose& pose,
                   const glm::dmat4& placement = glm::dmat4(1));

}  // namespace orrery
