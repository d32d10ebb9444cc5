#pragma once

#include "sim/model/compile/asset.h"

namespace orrery::assets {

// Gives each triangle primitive ever coarser levels, each with about half the triangles of the one
// before, down to a handful. Vertices and the full-detail indices stay as they are.
//
// The asset need not be valid: a primitive that is not is left for CompileModel to refuse. One that
// already has levels keeps them.
void AddLevelsOfDetail(Asset& asset);

}  // namespace orrery::assets
