#pragma once

#include <map>

#include "render/frame/draw_list.h"
#include "render/plan/model_info.h"
#include "render/plan/per_model.h"
#include "render/plan/plan.h"
#include "render/plan/posed_list.h"

namespace orrery::render {

// Decides all about a picture that needs no device: what is seen, at what detail, in which order,
// and where the shadow maps lie. For one thread.
class Planner {
 public:
  // The plan points into the list's models, and lasts until the next call.
  const Plan& PlanFor(const DrawList& list);

 private:
  void FindModelInfos(const DrawList& list);

  // By variant, of which kNone is the usual materials.
  PerModel<std::map<int, ModelInfo>> model_infos_;
  // Kept for their memory.
  PosedList posed_list_;
  Plan plan_;
};

}  // namespace orrery::render
