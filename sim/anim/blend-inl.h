// Samples and blends one channel of an instance, through all its layers, in registers. Compiled
// once for each Highway target, so it has their kind of include guard.

#if defined(ORRERY_SIM_ANIM_BLEND_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ORRERY_SIM_ANIM_BLEND_INL_H_
#undef ORRERY_SIM_ANIM_BLEND_INL_H_
#else
#define ORRERY_SIM_ANIM_BLEND_INL_H_
#endif

#include <hwy/highway.h>

#include <array>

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

// `value` in the lanes whose bits are set, and 0 in the others.
HWY_INLINE Slice InLanes(uint32_t bits, size_t lane, Slice value) {
  alignas(32) static constexpr std::array<uint32_t, kGroupSize> kBits = {1,  2,  4,  8,
                                                                         16, 32, 64, 128};
  const hn::RebindToUnsigned<Floats> words;
  const auto chosen = hn::TestBit(hn::Set(words, bits), hn::Load(words, &kBits[lane]));
  return hn::IfThenElseZero(hn::RebindMask(Floats(), chosen), value);
}

template <size_t kRows>
HWY_INLINE Value<kRows> LoadValue(const Row* rows, size_t lane) {
  Value<kRows> value;
  for (size_t i = 0; i < kRows; ++i) value[i] = hn::Load(Floats(), &rows[i].lanes[lane]);
  return value;
}

template <size_t kRows>
HWY_INLINE Value<kRows> Scaled(const Value<kRows>& value, Slice factor) {
  Value<kRows> result;
  for (size_t i = 0; i < kRows; ++i) result[i] = value[i] * factor;
  return result;
}

HWY_INLINE Slice Dot(const Rotation& a, const Rotation& b) {
  return hn::MulAdd(a[0], b[0], a[1] * b[1]) + hn::MulAdd(a[2], b[2], a[3] * b[3]);
}

// A rotation at unit length; any other value as it is. Lanes without a track are zero, and stay so.
template <size_t kRows>
HWY_INLINE Value<kRows> Normalized(const Value<kRows>& value) {
  if constexpr (kRows == 4) {
    return Scaled(value, Splat(1) / hn::Sqrt(hn::Max(Dot(value, value), Splat(1e-30F))));
  }
  return value;
}

// sum + value x weight, where a rotation takes the sign that is nearer to the sum.
template <size_t kRows>
HWY_INLINE Value<kRows> Added(const Value<kRows>& sum, const Value<kRows>& value, Slice weight) {
  if constexpr (kRows == 4) {
    weight = hn::IfThenElse(Dot(sum, value) < Splat(0), hn::Neg(weight), weight);
  }
  Value<kRows> result;
  for (size_t i = 0; i < kRows; ++i) result[i] = hn::MulAdd(value[i], weight, sum[i]);
  return result;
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
  Value<kRows> value = LoadValue<kRows>(rows, lane);
  const Value<kRows> next = LoadValue<kRows>(rows + channel.stride, lane);
  for (size_t i = 0; i < kRows; ++i) {
    value[i] = hn::MulAdd(next[i] - value[i], Splat(cursor.amount), value[i]);
  }
  return value;
}

// The common case: one clip that hides all beneath it.
template <size_t kRows>
HWY_INLINE Value<kRows> Replace(Value<kRows> beneath, const BlendPlan::Source& source, int index,
                                size_t lane, uint32_t mask) {
  const BakedClip::Channel& channel = source.clip->channels[index];
  if ((channel.lanes & mask) == 0) return beneath;
  const Value<kRows> sample =
      Normalized(Sample<kRows>(*source.clip, channel, source.CursorOn(channel.grid), lane));
  const auto animated = InLanes(channel.lanes & mask, lane, Splat(1)) > Splat(0);
  for (size_t i = 0; i < kRows; ++i) beneath[i] = hn::IfThenElse(animated, sample[i], beneath[i]);
  return beneath;
}

template <size_t kRows>
HWY_INLINE Value<kRows> BlendOver(const Value<kRows>& beneath, const BlendPlan::Step& step,
                                  int index, size_t lane, uint32_t mask) {
  Value<kRows> sum = Scaled(beneath, Splat(0));
  Slice left_over = Splat(1);
  uint32_t moved = 0;
  for (const BlendPlan::Source& source : step.sources()) {
    const BakedClip::Channel& channel = source.clip->channels[index];
    if ((channel.lanes & mask) == 0) continue;
    const Slice weight = InLanes(channel.lanes & mask, lane, Splat(step.weight * source.share));
    const Cursor cursor = source.CursorOn(channel.grid);
    sum = Added(sum, Normalized(Sample<kRows>(*source.clip, channel, cursor, lane)), weight);
    left_over = left_over - weight;
    moved |= channel.lanes;
  }
  return moved == 0 ? beneath : Normalized(Added(sum, beneath, left_over));
}

// `value`, changed by `weight` of the way from `origin` to `sample`.
template <size_t kRows>
HWY_INLINE Value<kRows> AddDifference(const Value<kRows>& value, const Value<kRows>& origin,
                                      const Value<kRows>& sample, Slice weight) {
  if constexpr (kRows == 4) {
    const Rotation undo = {{hn::Neg(origin[0]), hn::Neg(origin[1]), hn::Neg(origin[2]), origin[3]}};
    const Rotation difference = Normalized(Product(undo, sample));
    Rotation part = Scaled(difference, hn::CopySign(weight, difference[3]));
    part[3] = part[3] + (Splat(1) - weight);
    return Normalized(Product(value, part));
  }
  return Added(Added(value, sample, weight), origin, hn::Neg(weight));
}

template <size_t kRows>
HWY_INLINE Value<kRows> AddOnto(Value<kRows> value, const BlendPlan::Step& step, int index,
                                size_t lane, uint32_t mask, const Row* rest) {
  for (const BlendPlan::Source& source : step.sources()) {
    const BakedClip& clip = *source.clip;
    const BakedClip::Channel& channel = clip.channels[index];
    if ((channel.lanes & mask) == 0) continue;
    const Value<kRows> origin =
        source.is_pose ? LoadValue<kRows>(rest, lane)
                       : Sample<kRows>(clip, channel, clip.grids[channel.grid].Locate(0), lane);
    value = AddDifference(value, origin,
                          Sample<kRows>(clip, channel, source.CursorOn(channel.grid), lane),
                          InLanes(channel.lanes & mask, lane, Splat(step.weight * source.share)));
  }
  return value;
}

// Writes the channel `index` of the plan's instance to `out`.
template <size_t kRows>
HWY_INLINE void BlendChannel(const BlendPlan& plan, int index, const Row* rest, Row* out) {
  for (size_t lane = 0; lane < kGroupSize; lane += kSliceSize) {
    Value<kRows> value = LoadValue<kRows>(rest, lane);
    for (const BlendPlan::Step& step : plan.steps()) {
      const uint32_t mask = step.layer->mask.empty() ? ~0U : plan.MaskedLanes(*step.layer, index);
      if (step.layer->additive) {
        value = AddOnto(value, step, index, lane, mask, rest);
      } else if (step.source_count == 1 && step.weight * step.source_slots[0].share == 1) {
        value = Replace(value, step.source_slots[0], index, lane, mask);
      } else {
        value = BlendOver(value, step, index, lane, mask);
      }
    }
    for (size_t i = 0; i < kRows; ++i) hn::Store(value[i], Floats(), &out[i].lanes[lane]);
  }
}

}  // namespace orrery::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
