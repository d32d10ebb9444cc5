#pragma once

#include <absl/status/statusor.h>

#include "assets/import/3mf/properties.h"
#include "assets/import/xml/xml.h"
#include "sim/model/mesh.h"

namespace orrery::assets::threemf {

struct ObjectMesh {
  Mesh mesh;  // With a primitive for each surface, and one of lines for the beams of a lattice.
  glm::dvec3 origin{0};  // What has been subtracted from its vertices.
};

absl::StatusOr<ObjectMesh> ReadMesh(const xml::XMLElement& object, const Properties& properties,
                                    double metres_per_unit);

}  // namespace orrery::assets::threemf
