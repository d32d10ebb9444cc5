// A blob is a round, soft shadow that costs no shadow map.

#pragma once

#include <vector>

#include "render/frame/draw_list.h"
#include "render/plan/model_info.h"
#include "render/plan/plan.h"
#include "render/plan/posed_list.h"

namespace orrery::render {

// Whether a round shadow looks right under the model: it is not all see-through, and it is either a
// figure or round when seen from above, as a tree or a capsule is and a rack or a house is not.
bool SuitsBlob(const ModelInfo& info);

// A blob at the foot of each opaque instance that suits one. It shows only where there is ground.
void PlanBlobs(const DrawList& list, const PosedList& posed_list, const glm::mat4& to_clip,
               std::vector<Blob>& blobs);

}  // namespace orrery::render
