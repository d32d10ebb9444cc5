// From local transforms to model-space matrices. This file is compiled once for each Highway
// target, so it has their kind of include guard.

#if defined(ORRERY_SIM_ANIM_MATRICES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ORRERY_SIM_ANIM_MATRICES_INL_H_
#undef ORRERY_SIM_ANIM_MATRICES_INL_H_
#else
#define ORRERY_SIM_ANIM_MATRICES_INL_H_
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <array>
#include <glm/gtc/type_ptr.hpp>
#include <span>

#include "sim/anim/blend-inl.h"

HWY_BEFORE_NAMESPACE();
namespace orrery::HWY_NAMESPACE {

// The local matrices of a pass.
using PassMatrices = std::array<QuadMatrices, kNodesPerPass / kQuadSize>;

inline constexpr size_t kFloatsInMatrix = 16;

using Column = Value<3>;

// The first three columns of a matrix. The rotation may have any length but 0.
HWY_INLINE std::array<Column, 3> BasisOf(const Rotation& rotation, const Value<3>& scale) {
  const auto& [x, y, z, w] = rotation.rows;
  const Value<3> k = Scaled(scale, Splat(2) / Dot(rotation, rotation));
  const Slice xx = x * x;
  const Slice yy = y * y;
  const Slice xy = x * y;
  const Slice xz = x * z;
  const Slice yz = y * z;
  return {Column{hn::NegMulAdd(hn::MulAdd(z, z, yy), k[0], scale[0]),  //
                 hn::MulAdd(w, z, xy) * k[0],                          //
                 hn::NegMulAdd(w, y, xz) * k[0]},
          Column{hn::NegMulAdd(w, z, xy) * k[1],                       //
                 hn::NegMulAdd(hn::MulAdd(z, z, xx), k[1], scale[1]),  //
                 hn::MulAdd(w, x, yz) * k[1]},
          Column{hn::MulAdd(w, y, xz) * k[2],     //
                 hn::NegMulAdd(w, x, yz) * k[2],  //
                 hn::NegMulAdd(xx + yy, k[2], scale[2])}};
}

// StoreColumns writes a slice of the columns `column` and `column + 1` into a group's two quads.
// Multiply writes `parent` times the matrix of the node in `lane`. It spreads each local number
// over a column, so nothing is ever transposed.
#if HWY_TARGET <= HWY_AVX2
// A vector holds two columns.

HWY_INLINE void StoreColumns(const Column& left, const Column& right, size_t column,
                             size_t /*lane*/, QuadMatrices* quads) {
  const Floats d;
  for (size_t row = 0; row < 3; ++row) {
    hn::Store(hn::ConcatLowerLower(d, right[row], left[row]), d, quads[0].Elements(column, row));
    hn::Store(hn::ConcatUpperUpper(d, right[row], left[row]), d, quads[1].Elements(column, row));
  }
}

HWY_INLINE void Multiply(const float* parent, const QuadMatrices& quad, size_t lane, float* out) {
  static constexpr uint32_t kBytesOfLane[] = {0x03020100, 0x07060504, 0x0B0A0908, 0x0F0E0D0C};
  const Floats d;
  const hn::RebindToUnsigned<Floats> words;
  const auto bytes = hn::Set(words, kBytesOfLane[lane]);
  const auto local = [&](size_t column, size_t row) HWY_ATTR {
    const Slice pair = hn::Load(d, quad.Elements(column, row));
    return hn::BitCast(d, hn::TableLookupBytes(hn::BitCast(words, pair), bytes));
  };
  const auto column = [&](size_t i) HWY_ATTR { return hn::LoadDup128(d, parent + 4 * i); };

  Slice first = column(0) * local(0, 0);
  Slice second = hn::ConcatUpperLower(d, hn::LoadU(d, parent + 8), hn::Zero(d));
  second = hn::MulAdd(column(0), local(2, 0), second);
  for (size_t row = 1; row < 3; ++row) {
    first = hn::MulAdd(column(row), local(0, row), first);
    second = hn::MulAdd(column(row), local(2, row), second);
  }
  hn::StoreU(first, d, out);
  hn::StoreU(second, d, out + 8);
}
#else
// A vector holds one column, or part of one.

HWY_INLINE void StoreColumns(const Column& left, const Column& right, size_t column, size_t lane,
                             QuadMatrices* quads) {
  static_assert(kSliceSize <= kQuadSize);
  QuadMatrices& quad = quads[lane / kQuadSize];
  for (size_t row = 0; row < 3; ++row) {
    hn::Store(left[row], Floats(), quad.Elements(column, row) + lane % kQuadSize);
    hn::Store(right[row], Floats(), quad.Elements(column + 1, row) + lane % kQuadSize);
  }
}

HWY_INLINE void Multiply(const float* parent, const QuadMatrices& quad, size_t lane, float* out) {
  const hn::CappedTag<float, 4> d;
  for (size_t row = 0; row < 4; row += hn::Lanes(d)) {
    for (size_t column = 0; column < 4; ++column) {
      auto sum = column < 3 ? hn::Zero(d) : hn::LoadU(d, parent + 12 + row);
      for (size_t i = 0; i < 3; ++i) {
        const auto local = hn::Set(d, quad.Elements(column, i)[lane]);
        sum = hn::MulAdd(hn::LoadU(d, parent + 4 * i + row), local, sum);
      }
      hn::StoreU(sum, d, out + 4 * column + row);
    }
  }
}
#endif

// A crowd's matrices outgrow the caches, so posing one instance loads those of the next. A burst of
// requests would hold up the loads that posing itself needs, so they are spread over all the work:
// half as a node's local matrix is made, and half as its model-space matrix is.
class MatrixPrefetcher {
 public:
  HWY_INLINE explicit MatrixPrefetcher(const glm::mat4* matrices)
      : next_(reinterpret_cast<const float*>(matrices)) {}

  HWY_INLINE void OnGroup() {
    for (int i = 0; i < kGroupSize / 2; ++i, next_ += kFloatsInMatrix) hwy::Prefetch(next_);
  }
  HWY_INLINE void OnNode() {
    hwy::Prefetch(next_);
    next_ += kFloatsInMatrix / 2;
  }

 private:
  const float* next_;
};

// `source` has Animates(group), and gives the PositionAt, RotationAt and ScaleAt(group, lane) of
// the groups that it animates.
template <typename Source>
HWY_INLINE void MakeLocalMatrices(const Source& source, const PosingPass& pass,
                                  MatrixPrefetcher& prefetcher, PassMatrices& out) {
  const size_t first = pass.first_group;
  const size_t count = pass.group_count;
  for (size_t i = 0; i < count; ++i) {
    prefetcher.OnGroup();
    const size_t group = first + i;
    QuadMatrices* const quads = &out[2 * i];
    if (!source.Animates(group)) {
      CopyRows<6>(pass.rest[2 * i].pairs.data(), quads[0].pairs.data());
      CopyRows<6>(pass.rest[2 * i + 1].pairs.data(), quads[1].pairs.data());
      continue;
    }
    for (size_t lane = 0; lane < kGroupSize; lane += kSliceSize) {
      const Rotation rotation = source.RotationAt(group, lane);
      const std::array<Column, 3> basis = BasisOf(rotation, source.ScaleAt(group, lane));
      StoreColumns(basis[0], basis[1], 0, lane, quads);
      StoreColumns(basis[2], source.PositionAt(group, lane), 2, lane, quads);
    }
  }
}

// Multiplies the local matrix of each linked node by its parent's model-space matrix.
HWY_INLINE void Concatenate(std::span<const PosingPass::Link> links, const PassMatrices& locals,
                            MatrixPrefetcher& prefetcher, glm::mat4* matrices) {
  static constexpr glm::mat4 kIdentity(1);
  for (const PosingPass::Link& link : links) {
    prefetcher.OnNode();
    Multiply(glm::value_ptr(link.parent == kNone ? kIdentity : matrices[link.parent]),
             locals[link.quad], link.lane, glm::value_ptr(matrices[link.node]));
  }
}

// It copies whole vectors, which a child's product can read before they have reached the cache.
HWY_INLINE void CopyFixedMatrices(const PosingPass& pass, MatrixPrefetcher& prefetcher,
                                  glm::mat4* matrices) {
  const glm::mat4* fixed = pass.fixed_matrices.data();
  for (const PosingPass::Link& link : pass.fixed) {
    prefetcher.OnNode();
    const float* const from = glm::value_ptr(*fixed++);
    float* const to = glm::value_ptr(matrices[link.node]);
    for (size_t i = 0; i < kFloatsInMatrix; i += kSliceSize) {
      hn::StoreU(hn::LoadU(Floats(), from + i), Floats(), to + i);
    }
  }
}

}  // namespace orrery::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
