// The short cut for BlendPlan::SoleClips. With only the rest pose beneath, and that baked into the
// clips, no lane needs a mask and nothing goes through memory. This file is compiled once for each
// Highway target, so it has their kind of include guard.

#if defined(ORRERY_SIM_ANIM_SOLE_CLIPS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ORRERY_SIM_ANIM_SOLE_CLIPS_INL_H_
#undef ORRERY_SIM_ANIM_SOLE_CLIPS_INL_H_
#else
#define ORRERY_SIM_ANIM_SOLE_CLIPS_INL_H_
#endif

#include <hwy/highway.h>

#include "sim/anim/blend-inl.h"

HWY_BEFORE_NAMESPACE();
namespace orrery::HWY_NAMESPACE {

class SoleClip {
 public:
  HWY_INLINE SoleClip(const BlendPlan::Source& source, const NodeGroup* rest)
      : amount_(Splat(source.amount)),
        channels_(source.clip->channels.data()),
        rows_(source.clip->rows.data()),
        rest_(rest),
        frame_(source.frame) {}

  HWY_INLINE Locals At(int group, size_t lane) const {
    using enum Track::Property;
    return {Read<3>(NodeChannel(group, kPosition), rest_[group].position.data(), lane),
            Read<4>(NodeChannel(group, kRotation), rest_[group].rotation.data(), lane),
            Read<3>(NodeChannel(group, kScale), rest_[group].scale.data(), lane)};
  }

 private:
  template <size_t kRows>
  HWY_INLINE Value<kRows> Read(int index, const Row* rest, size_t lane) const {
    const BakedClip::Channel& channel = channels_[index];
    if (channel.stride == 0) {
      return LoadValue<kRows>(channel.lanes == 0 ? rest : rows_ + channel.first_row, lane);
    }
    const Row* const rows = rows_ + channel.first_row + frame_ * channel.stride;
    return Mixed(LoadValue<kRows>(rows, lane), LoadValue<kRows>(rows + channel.stride, lane),
                 amount_);
  }

  Slice amount_;
  const BakedClip::Channel* channels_;
  const Row* rows_;
  const NodeGroup* rest_;
  size_t frame_;
};

class CrossFade {
 public:
  HWY_INLINE CrossFade(const BlendPlan::Source& from, const BlendPlan::Source& to,
                       const NodeGroup* rest)
      : from_(from, rest),
        to_(to, rest),
        from_share_(Splat(from.share)),
        to_share_(Splat(to.share)) {}

  HWY_INLINE Locals At(int group, size_t lane) const {
    const Locals from = from_.At(group, lane);
    const Locals to = to_.At(group, lane);
    // Each counts as if it had unit length. Both are multiplied by the length of `from`.
    Rotation rotation = Scaled(from.rotation, from_share_);
    Add(rotation, to.rotation,
        to_share_ * hn::Sqrt(Dot(from.rotation, from.rotation) / Dot(to.rotation, to.rotation)));
    return {Mixed(from.position, to.position, to_share_), rotation,
            Mixed(from.scale, to.scale, to_share_)};
  }

 private:
  SoleClip from_;
  SoleClip to_;
  Slice from_share_;
  Slice to_share_;
};

}  // namespace orrery::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
