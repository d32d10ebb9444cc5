#pragma once

#include <array>
#include <span>

#include "sim/anim/controller.h"
#include "sim/model/baked.h"

namespace orrery {

// A controller at one moment: which frames to mix, and how much of each. All the arithmetic of time
// is done here, once for an instance, and the kernels see none of it.
class BlendPlan {
 public:
  struct Source {
    Cursor CursorOn(uint32_t grid) const {
      return grid == 0 ? Cursor{frame, amount} : clip->grids[grid].Locate(time);
    }

    const BakedClip* clip;
    float share;
    float time;
    uint32_t frame;  // On the first grid.
    float amount;
    int16_t index;  // Among the rig's clips.
    bool is_pose;   // The clip has no length.
  };

  // A layer that affects the pose.
  struct Step {
    std::span<const Source> sources() const { return {source_slots.data(), source_count}; }

    const Layer* layer;
    float weight;
    size_t source_count;
    std::array<Source, kMaxLayerClips + 1> source_slots;  // A blend space takes two.
  };

  // It refers to all its arguments.
  BlendPlan(const Rig& rig, const Controller& controller, double time);

  const Rig& rig() const { return rig_; }
  const Controller& controller() const { return controller_; }
  double time() const { return time_; }
  std::span<const Step> steps() const { return {step_slots_.data(), step_count_}; }
  // Whether a clip that travels is played in place.
  bool removes_travel() const { return removes_travel_; }

  // The clips of the usual controller: one layer that hides the whole rest pose, with clips that
  // have one grid each, and no node overridden. For any other there are none.
  std::span<const Source> SoleClips() const {
    if (step_count_ != 1 || !controller_.nodes->empty()) return {};
    const Step& step = step_slots_[0];
    if (step.weight != 1 || step.layer->additive || !step.layer->mask->empty()) return {};
    float shares = 0;
    for (const Source& source : step.sources()) {
      if (source.clip->grids.size() > 1) return {};
      shares += source.share;
    }
    return shares > 1 - 1e-6F ? step.sources() : std::span<const Source>();
  }

  // A bit for each lane of a channel that a layer's mask lets through.
  uint32_t MaskedLanes(const Layer& layer, int channel) const;

 private:
  void AddSource(Step& step, int index, float share, double clip_time);
  void AddBlend(Step& step, float share);
  // `index` is among the clips of the step's layer.
  void AddPlayback(Step& step, size_t index, float share);

  const Rig& rig_;
  const Controller& controller_;
  double time_;
  size_t step_count_ = 0;
  bool removes_travel_ = false;
  std::array<Step, kMaxLayers> step_slots_;  // Left unset: clearing it would cost more than a node.
};

}  // namespace orrery
