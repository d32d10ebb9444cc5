#pragma once

#include <span>

#include "assets/import/fbx/hierarchy.h"
#include "assets/import/fbx/take.h"
#include "sim/model/compile/asset.h"

namespace orrery::assets::fbx {

// Hides the meshes that the file's tool does not show. One that any take shows stays visible.
void HideInvisibleNodes(const Document& document, const Hierarchy& hierarchy,
                        std::span<const Take> takes, Asset& asset);

}  // namespace orrery::assets::fbx
