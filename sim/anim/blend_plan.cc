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

inline void BlendPlan::AddSource(Step& step, int index, float share, double clip_time) {
  const Clip& clip = rig_.clips[index];
  const auto time = static_cast<float>(clip_time);
  const Cursor cursor = clip.baked->grids[0].Locate(time);
  step.source_slots[step.source_count++] = {
      clip.baked.get(),  share, time, cursor.frame, cursor.amount, static_cast<int16_t>(index),
      clip.duration == 0};
  if (step.layer->plays_in_place()) removes_travel_ |= clip.motion.travels();
}

void BlendPlan::AddBlend(Step& step, float share) {
  const Blend& blend = *step.layer->blend;
  const double clock = step.layer->clips[step.layer->lasting()].PhaseAt(time_);
  for (const auto& [point, part] : blend.PartsAt(ValueAt(blend.parameter, time_))) {
    AddSource(step, point->clip, share * part,
              blend.ClipTimeAt(*point, rig_.clips[point->clip].duration, clock));
  }
}

inline void BlendPlan::AddPlayback(Step& step, size_t index, float share) {
  const Layer& layer = *step.layer;
  if (const Playback& playback = layer.clips[index]; playback.clip != kNone) {
    AddSource(step, playback.clip, share,
              playback.ClipTimeAt(time_, rig_.clips[playback.clip].duration));
  } else if (layer.blend && index == layer.lasting()) {
    AddBlend(step, share);
  }
}

// A plan costs as much as a dozen nodes, and much of that would be calls.
[[gnu::flatten]] BlendPlan::BlendPlan(const Rig& rig, const Controller& controller, double time)
    : rig_(rig), controller_(controller), time_(time) {
  for (const Layer& layer : controller.layers) {
    Step& step = step_slots_[step_count_];
    step.layer = &layer;
    step.weight = static_cast<float>(layer.WeightAt(time));
    step.source_count = 0;
    if (!layer.one_shot && layer.fade.ProgressAt(time) == 1) {
      AddPlayback(step, layer.lasting(), 1);
    } else {
      const std::array<float, kMaxLayerClips> shares = layer.SharesAt(rig, time);
      for (size_t i = 0; i < layer.clips.size(); ++i) {
        if (shares[i] != 0) AddPlayback(step, i, shares[i]);
      }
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
