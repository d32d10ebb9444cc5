// Samples clips and applies layers to an instance's channels. This file is compiled
// once for each Highway target, so it has their kind of include guard.

#if defined(ORRERY_SIM_ANIM_BLEND_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ORRERY_SIM_ANIM_BLEND_INL_H_
#undef ORRERY_SIM_ANIM_BLEND_INL_H_
#else
#define ORRERY_SIM_ANIM_BLEND_INL_H_
#endif

#include <hwy/highway.h>

#include "sim/anim/blend_plan.h"

HWY_BEFORE_NAMESPACE();
namespace orrery::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// A target with narrower vectors takes a row in several slices, each from its first `lane`.
using Floats = hn::CappedTag<float, kGroupSize>;
using Slice = hn::Vec<Floats>;
inline constexpr size_t kSliceSize = hn::MaxLanes(Floats());

// A slice of each row of a channel. Only rotations have four.
template <size_t kRows>
struct Value {
  HWY_INLINE Slice& operator[](size_t row) { return rows[row]; }
  HWY_INLINE Slice operator[](size_t row) const { return rows[row]; }

  Slice rows[kRows];
};
using Rotation = Value<4>;

HWY_INLINE Slice Splat(float value) { return hn::Set(Floats(), value); }

// The lanes whose bits are set.
HWY_INLINE hn::Mask<Floats> Chosen(uint32_t bits, size_t lane) {
  alignas(32) static constexpr uint32_t kBits[kGroupSize] = {1, 2, 4, 8, 16, 32, 64, 128};
  const hn::RebindToUnsigned<Floats> words;
  return hn::RebindMask(Floats(), hn::TestBit(hn::Set(words, bits), hn::Load(words, &kBits[lane])));
}

template <size_t kRows>
HWY_INLINE void StoreValue(const Value<kRows>& value, Row* rows, size_t lane) {
  for (size_t i = 0; i < kRows; ++i) hn::Store(value[i], Floats(), &rows[i].lanes[lane]);
}

template <size_t kRows>
HWY_INLINE Value<kRows> LoadValue(const Row* rows, size_t lane) {
  Value<kRows> value;
  for (size_t i = 0; i < kRows; ++i) value[i] = hn::Load(Floats(), &rows[i].lanes[lane]);
  return value;
}

template <size_t kRows>
HWY_INLINE void CopyRows(const Row* from, Row* to) {
  for (size_t lane = 0; lane < kGroupSize; lane += kSliceSize) {
    StoreValue(LoadValue<kRows>(from, lane), to, lane);
  }
}

template <size_t kRows>
HWY_INLINE Value<kRows> Scaled(const Value<kRows>& value, Slice factor) {
  Value<kRows> result;
  for (size_t i = 0; i < kRows; ++i) result[i] = value[i] * factor;
  return result;
}

template <size_t kRows>
HWY_INLINE Value<kRows> Mixed(Value<kRows> from, const Value<kRows>& to, Slice amount) {
  for (size_t i = 0; i < kRows; ++i) from[i] = hn::MulAdd(to[i] - from[i], amount, from[i]);
  return from;
}

HWY_INLINE Slice Dot(const Rotation& a, const Rotation& b) {
  return hn::MulAdd(a[0], b[0], a[1] * b[1]) + hn::MulAdd(a[2], b[2], a[3] * b[3]);
}

// A rotation at unit length; any other value as it is.
template <size_t kRows>
HWY_INLINE Value<kRows> Normalized(const Value<kRows>& value) {
  if constexpr (kRows == 4) {
    return Scaled(value, Splat(1) / hn::Sqrt(hn::Max(Dot(value, value), Splat(1e-30F))));
  }
  return value;
}

// `weight`, negated where that brings `rotation` nearer to `other`.
HWY_INLINE Slice SignedToward(const Rotation& other, const Rotation& rotation, Slice weight) {
  return hn::IfThenElse(Dot(other, rotation) < Splat(0), hn::Neg(weight), weight);
}

// A rotation is added with the sign that is nearer to the sum.
template <size_t kRows>
HWY_INLINE void Add(Value<kRows>& sum, const Value<kRows>& value, Slice weight) {
  if constexpr (kRows == 4) weight = SignedToward(sum, value, weight);
  for (size_t i = 0; i < kRows; ++i) sum[i] = hn::MulAdd(value[i], weight, sum[i]);
}

HWY_INLINE Rotation Product(const Rotation& a, const Rotation& b) {
  return {{a[3] * b[0] + a[0] * b[3] + a[1] * b[2] - a[2] * b[1],
           a[3] * b[1] + a[1] * b[3] + a[2] * b[0] - a[0] * b[2],
           a[3] * b[2] + a[2] * b[3] + a[0] * b[1] - a[1] * b[0],
           a[3] * b[3] - a[0] * b[0] - a[1] * b[1] - a[2] * b[2]}};
}

// A rotation comes out a little short of unit length.
template <size_t kRows>
HWY_INLINE Value<kRows> Sample(const BakedClip& clip, const BakedClip::Channel& channel,
                               Cursor cursor, size_t lane) {
  const Row* const rows = &clip.rows[channel.first_row + size_t{cursor.frame} * channel.stride];
  return Mixed(LoadValue<kRows>(rows, lane), LoadValue<kRows>(rows + channel.stride, lane),
               Splat(cursor.amount));
}

// One slice of one channel of an instance, and what a layer may do to it. Each kind of layer below
// is applied to it in place.
struct Target {
  int channel;
  size_t lane;
  uint32_t mask;
  const Row* rest;
  Row* rows;
};

// The common case: one clip that hides all beneath it.
struct Replace {
  template <size_t kRows>
  HWY_INLINE void Apply(const Target& to) const {
    const BakedClip::Channel& channel = source.clip->channels[to.channel];
    if ((channel.lanes & to.mask) == 0) return;
    Value<kRows> value =
        Normalized(Sample<kRows>(*source.clip, channel, source.CursorOn(channel.grid), to.lane));
    const Value<kRows> beneath = LoadValue<kRows>(to.rows, to.lane);
    const auto animated = Chosen(channel.lanes & to.mask, to.lane);
    for (size_t i = 0; i < kRows; ++i) value[i] = hn::IfThenElse(animated, value[i], beneath[i]);
    StoreValue(value, to.rows, to.lane);
  }

  BlendPlan::Source source;
};

struct BlendOver {
  template <size_t kRows>
  HWY_INLINE void Apply(const Target& to) const {
    Value<kRows> sum;
    for (size_t i = 0; i < kRows; ++i) sum[i] = Splat(0);
    Slice left_over = Splat(1);
    bool moved = false;
    for (const BlendPlan::Source& source : step.sources()) {
      const BakedClip::Channel& channel = source.clip->channels[to.channel];
      if ((channel.lanes & to.mask) == 0) continue;
      const Slice weight = hn::IfThenElseZero(Chosen(channel.lanes & to.mask, to.lane),
                                              Splat(step.weight * source.share));
      const Cursor cursor = source.CursorOn(channel.grid);
      Add(sum, Normalized(Sample<kRows>(*source.clip, channel, cursor, to.lane)), weight);
      left_over = left_over - weight;
      moved = true;
    }
    if (!moved) return;
    Add(sum, LoadValue<kRows>(to.rows, to.lane), left_over);
    StoreValue(Normalized(sum), to.rows, to.lane);
  }

  const BlendPlan::Step& step;
};

// Changes `value` by `weight` of the way from `origin` to `sample`.
template <size_t kRows>
HWY_INLINE void AddDifference(Value<kRows>& value, const Value<kRows>& origin,
                              const Value<kRows>& sample, Slice weight) {
  if constexpr (kRows == 4) {
    const Rotation undo = {{hn::Neg(origin[0]), hn::Neg(origin[1]), hn::Neg(origin[2]), origin[3]}};
    const Rotation difference = Normalized(Product(undo, sample));
    Rotation part = Scaled(difference, hn::CopySign(weight, difference[3]));
    part[3] = part[3] + (Splat(1) - weight);
    value = Normalized(Product(value, part));
  } else {
    for (size_t i = 0; i < kRows; ++i) {
      value[i] = hn::MulAdd(sample[i] - origin[i], weight, value[i]);
    }
  }
}

struct AddOnto {
  template <size_t kRows>
  HWY_INLINE void Apply(const Target& to) const {
    for (const BlendPlan::Source& source : step.sources()) {
      const BakedClip& clip = *source.clip;
      const BakedClip::Channel& channel = clip.channels[to.channel];
      if ((channel.lanes & to.mask) == 0) continue;
      const Value<kRows> origin =
          source.is_pose
              ? LoadValue<kRows>(to.rest, to.lane)
              : Sample<kRows>(clip, channel, clip.grids[channel.grid].Locate(0), to.lane);
      const Slice weight = hn::IfThenElseZero(Chosen(channel.lanes & to.mask, to.lane),
                                              Splat(step.weight * source.share));
      Value<kRows> value = LoadValue<kRows>(to.rows, to.lane);
      AddDifference(value, origin,
                    Sample<kRows>(clip, channel, source.CursorOn(channel.grid), to.lane), weight);
      StoreValue(value, to.rows, to.lane);
    }
  }

  const BlendPlan::Step& step;
};

// Applies one layer, of one of the kinds above, to a whole channel.
template <size_t kRows, typename Kind>
HWY_INLINE void ApplyToChannel(const Kind& kind, const BlendPlan& plan, const Layer& layer,
                               int channel, const Row* rest, Row* rows) {
  const uint32_t mask = layer.mask->empty() ? ~0U : plan.MaskedLanes(layer, channel);
  for (size_t lane = 0; lane < kGroupSize; lane += kSliceSize) {
    kind.template Apply<kRows>({channel, lane, mask, rest, rows});
  }
}

// Applies every layer of a plan to `channels`, which has an ApplyLayer(kind, plan, layer).
template <typename Channels>
HWY_INLINE void ApplyLayers(const BlendPlan& plan, const Channels& channels) {
  for (const BlendPlan::Step& step : plan.steps()) {
    if (step.layer->additive) {
      channels.ApplyLayer(AddOnto{step}, plan, *step.layer);
    } else if (step.source_count == 1 && step.weight * step.source_slots[0].share == 1) {
      channels.ApplyLayer(Replace{step.source_slots[0]}, plan, *step.layer);
    } else {
      channels.ApplyLayer(BlendOver{step}, plan, *step.layer);
    }
  }
}

}  // namespace orrery::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
