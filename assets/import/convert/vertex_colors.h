#pragma once

#include "sim/model/compile/asset.h"

namespace orrery::assets {

// Scanners and sculpting tools write vertex colours as they are shown: in sRGB, from 0 to 1 or to
// 255. This makes them linear.
void LinearizeVertexColors(Asset& asset);

// Such tools also write the same paint both to the vertices and to a texture, which would be too
// dark together. This keeps the texture.
void DropVertexColorsUnderTextures(Asset& asset);

}  // namespace orrery::assets
