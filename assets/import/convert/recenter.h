// Models in survey coordinates. Millions of metres from the origin, floats lie half a metre apart,
// so such a model is moved to the origin before its numbers become floats.

#pragma once

#include <map>
#include <span>

#include "sim/math/shapes.h"
#include "sim/model/compile/asset.h"

namespace orrery::assets {

// A round point near the middle of `box`, if that is over 100 km from the origin and over ten times
// the box's size. Otherwise zero.
glm::dvec3 LocalOriginOf(const Box& box, double metres_per_unit = 1);
glm::dvec3 LocalOriginOf(std::span<const glm::dvec3> points, double metres_per_unit = 1);

// What an importer knows more exactly than its asset can hold.
struct ExactPlaces {
  std::map<int, glm::dvec3> node_positions;
  // By mesh: the LocalOriginOf its vertices, which the importer has subtracted from them.
  std::map<int, glm::dvec3> mesh_origins;
};

// Puts the meshes' origins back into the asset's nodes, less the LocalOriginOf the whole model,
// which a warning then states. A model with skins or clips is not moved. `to_metres` takes the
// file's axes and unit to ours.
void Recenter(ExactPlaces places, Asset& asset, const glm::dmat3& to_metres = glm::dmat3(1));

}  // namespace orrery::assets
