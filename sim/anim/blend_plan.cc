#include "sim/anim/blend_plan.h"

#include <algorithm>

namespace orrery {
namespace {

// The lanes of `group` that hold the items [begin, end).
uint32_t LanesOf(int begin, int end, int group) {
  const auto below = [&](int item) {
    return (1U << std::clamp(item - group * kGroupSize, 0, kGroupSize)) - 1;
  };
  return below(end) & ~below(begin);
}

}  // namespace

BlendPlan::BlendPlan(const Rig& rig, const Controller& controller, double time)
    : rig_(rig), controller_(controller), time_(time) {
  for (const Layer& layer : controller.layers) {
    Step& step = step_slots_[step_count_];
    step.layer = &layer;
    step.weight = static_cast<float>(layer.WeightAt(time));
    step.source_count = 0;
    const std::array<float, kMaxLayerClips> shares = layer.SharesAt(rig, time);
    for (size_t i = 0; i < layer.clips.size(); ++i) {
      if (shares[i] == 0 || layer.clips[i].clip == kNone) continue;
      const Clip& clip = rig.clips[layer.clips[i].clip];
      const auto clip_time = static_cast<float>(layer.clips[i].ClipTimeAt(time, clip.duration));
      const Cursor cursor = clip.baked->grids[0].Locate(clip_time);
      step.source_slots[step.source_count++] = {
          clip.baked.get(), shares[i], clip_time, cursor.frame, cursor.amount, clip.duration == 0};
    }
    if (step.weight > 0 && step.source_count > 0) ++step_count_;
  }
}

uint32_t BlendPlan::MaskedLanes(const Layer& layer, int channel) const {
  const Skeleton& skeleton = rig_.skeleton;
  const int morph_group = channel - MorphChannel(skeleton.size(), 0);
  uint32_t lanes = 0;
  for (const int top : *layer.mask) {
    const int end = rig_.baked->subtree_ends[top];
    const MorphRange last = skeleton.morph_ranges[end - 1];
    lanes |= morph_group < 0
                 ? LanesOf(top, end, channel / 3)
                 : LanesOf(skeleton.morph_ranges[top].first, last.first + last.count, morph_group);
  }
  return lanes;
}

}  // namespace orrery
