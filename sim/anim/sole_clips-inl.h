// The short cut for BlendPlan::SoleClips. With only the rest pose beneath, and that baked into the
// clips, no lane needs a mask. This file is compiled once for each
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
        frame_(rows_ + size_t{source.frame} * source.clip->frame_stride),
        next_frame_(frame_ + source.clip->frame_stride),
        rest_(rest) {}

  HWY_INLINE bool Animates(size_t group) const {
    return (ChannelOf(group, kPosition).lanes | ChannelOf(group, kRotation).lanes |
            ChannelOf(group, kScale).lanes) != 0;
  }
  HWY_INLINE Value<3> PositionAt(size_t group, size_t lane) const {
    return Read<3>(ChannelOf(group, kPosition), rest_[group].position.data(), lane);
  }
  HWY_INLINE Rotation RotationAt(size_t group, size_t lane) const {
    return Read<4>(ChannelOf(group, kRotation), rest_[group].rotation.data(), lane);
  }
  HWY_INLINE Value<3> ScaleAt(size_t group, size_t lane) const {
    return Read<3>(ChannelOf(group, kScale), rest_[group].scale.data(), lane);
  }

 private:
  using enum Track::Property;

  HWY_INLINE const BakedClip::Channel& ChannelOf(size_t group, Track::Property property) const {
    return channels_[3 * group + NodeChannel(0, property)];
  }

  template <size_t kRows>
  HWY_INLINE Value<kRows> Read(const BakedClip::Channel& channel, const Row* rest,
                               size_t lane) const {
    if (channel.stride == 0) {
      return LoadValue<kRows>(channel.lanes == 0 ? rest : rows_ + channel.first_row, lane);
    }
    return Mixed(LoadValue<kRows>(frame_ + channel.first_row, lane),
                 LoadValue<kRows>(next_frame_ + channel.first_row, lane), amount_);
  }

  Slice amount_;
  const BakedClip::Channel* channels_;
  const Row* rows_;
  const Row* frame_;
  const Row* next_frame_;
  const NodeGroup* rest_;
};

class CrossFade {
 public:
  HWY_INLINE CrossFade(const BlendPlan::Source& from, const BlendPlan::Source& to,
                       const NodeGroup* rest)
      : from_(from, rest),
        to_(to, rest),
        from_share_(Splat(from.share)),
        to_share_(Splat(to.share)) {}

  HWY_INLINE bool Animates(size_t group) const {
    return from_.Animates(group) || to_.Animates(group);
  }
  HWY_INLINE Value<3> PositionAt(size_t group, size_t lane) const {
    return Mixed(from_.PositionAt(group, lane), to_.PositionAt(group, lane), to_share_);
  }
  HWY_INLINE Rotation RotationAt(size_t group, size_t lane) const {
    const Rotation from = from_.RotationAt(group, lane);
    const Rotation to = to_.RotationAt(group, lane);
    // Each counts as if it had unit length. The sum is multiplied by |from|^2 |to|, which spares
    // a division.
    const Slice from_squared = Dot(from, from);
    Rotation sum = Scaled(from, from_share_ * hn::Sqrt(from_squared * Dot(to, to)));
    const Slice weight = SignedToward(from, to, to_share_ * from_squared);
    for (size_t i = 0; i < 4; ++i) sum[i] = hn::MulAdd(to[i], weight, sum[i]);
    return sum;
  }
  HWY_INLINE Value<3> ScaleAt(size_t group, size_t lane) const {
    return Mixed(from_.ScaleAt(group, lane), to_.ScaleAt(group, lane), to_share_);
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
