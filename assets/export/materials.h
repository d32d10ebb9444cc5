#pragma once

#include <absl/status/status.h>

#include "assets/export/glb_writer.h"
#include "sim/model/model.h"

namespace orrery::assets::glb {

// Writes the model's images and materials with the indices that they have in it. If a primitive has
// no material, the default one follows them: glTF's own default is a metal.
absl::Status WriteMaterials(const Model& model, Writer& writer);

// Gives a primitive's JSON its material, and those of its variants.
void PutMaterials(const Primitive& primitive, const Model& model, Json& json);

// How many sets of texture coordinates a primitive must have for its materials.
int UvSetsNeeded(const Primitive& primitive, const Model& model);

}  // namespace orrery::assets::glb
