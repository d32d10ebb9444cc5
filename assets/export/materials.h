#pragma once

#include <absl/status/status.h>

#include "assets/export/glb_writer.h"
#include "sim/model/model.h"

namespace orrery::assets::glb {

// Writes the model's images and materials with the indices that they have in it. If a primitive has
// no material, the default one follows them: glTF's own default is a metal.
absl::Status WriteMaterials(const Model& model, Writer& writer);

// How many sets of texture coordinates a primitive with this material must have.
int UvSetsNeeded(const Material& material);

}  // namespace orrery::assets::glb
