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

#include "sim/anim/blend-inl.h"

HWY_BEFORE_NAMESPACE();
namespace orrery::HWY_NAMESPACE {

// The top three rows of each column in turn.
HWY_INLINE Value<12> ColumnsOf(const Locals& locals) {
  const Rotation& q = locals.rotation;
  const Slice twice = Splat(2) / Dot(q, q);
  const Slice x2 = q[0] * twice;
  const Slice y2 = q[1] * twice;
  const Slice z2 = q[2] * twice;
  const Slice one = Splat(1);
  Value<12> columns = {
      {one - q[1] * y2 - q[2] * z2, q[0] * y2 + q[3] * z2, q[0] * z2 - q[3] * y2,  //
       q[0] * y2 - q[3] * z2, one - q[0] * x2 - q[2] * z2, q[1] * z2 + q[3] * x2,  //
       q[0] * z2 + q[3] * y2, q[1] * z2 - q[3] * x2, one - q[0] * x2 - q[1] * y2,  //
       locals.position[0], locals.position[1], locals.position[2]}};
  for (size_t i = 0; i < 9; ++i) columns[i] = columns[i] * locals.scale[i / 3];
  return columns;
}

// A group's local matrices. Multiply gives `parent` times that of the node in lane 4 half + kLane.
// It spreads each local number over a column, so nothing is ever transposed.
#if HWY_TARGET <= HWY_AVX2
// A vector holds two columns.
class LocalMatrices {
 public:
  HWY_INLINE void Assign(const Locals& locals, size_t /*lane*/) {
    const Value<12> columns = ColumnsOf(locals);
    for (size_t pair = 0; pair < 2; ++pair) {
      for (size_t row = 0; row < 3; ++row) {
        const Slice left = columns[6 * pair + row];
        const Slice right = columns[6 * pair + 3 + row];
        pairs_[0][pair][row] = hn::ConcatLowerLower(Floats(), right, left);
        pairs_[1][pair][row] = hn::ConcatUpperUpper(Floats(), right, left);
      }
    }
  }

  template <int kLane>
  HWY_INLINE void Multiply(const float* parent, size_t half, float* out) const {
    const auto column = [&](int i) HWY_ATTR { return hn::LoadDup128(Floats(), parent + 4 * i); };
    const auto local = [&](int pair, int row)
                           HWY_ATTR { return hn::Broadcast<kLane>(pairs_[half][pair][row]); };
    Slice first = column(0) * local(0, 0);
    Slice second = hn::IfThenZeroElse(hn::FirstN(Floats(), 4), hn::LoadU(Floats(), parent + 8));
    second = hn::MulAdd(column(0), local(1, 0), second);
    for (int row = 1; row < 3; ++row) {
      first = hn::MulAdd(column(row), local(0, row), first);
      second = hn::MulAdd(column(row), local(1, row), second);
    }
    hn::StoreU(first, Floats(), out);
    hn::StoreU(second, Floats(), out + 8);
  }

 private:
  Value<3> pairs_[2][2];  // For each half of the group, and each pair of columns.
};
#else
// A vector holds one column, or part of one.
class LocalMatrices {
 public:
  HWY_INLINE void Assign(const Locals& locals, size_t lane) {
    StoreValue(ColumnsOf(locals), rows_.data(), lane);
  }

  template <int kLane>
  HWY_INLINE void Multiply(const float* parent, size_t half, float* out) const {
    const hn::CappedTag<float, 4> d;
    for (size_t row = 0; row < 4; row += hn::Lanes(d)) {
      for (size_t column = 0; column < 4; ++column) {
        auto sum = column < 3 ? hn::Zero(d) : hn::LoadU(d, parent + 12 + row);
        for (size_t i = 0; i < 3; ++i) {
          const float local = rows_[3 * column + i].lanes[4 * half + kLane];
          sum = hn::MulAdd(hn::LoadU(d, parent + 4 * i + row), hn::Set(d, local), sum);
        }
        hn::StoreU(sum, d, out + 4 * column + row);
      }
    }
  }

 private:
  std::array<Row, 12> rows_;
};
#endif

// Writes one instance's matrices, parents first. A crowd's outgrow the caches, so meanwhile it
// fetches as many at `upcoming`, where the next instance's will go.
class Hierarchy {
 public:
  HWY_INLINE Hierarchy(const int* parents, glm::mat4* matrices, const glm::mat4* upcoming)
      : matrices_(matrices), parents_(parents), next_(matrices), upcoming_(upcoming) {}

  // The next group, or its first `count` nodes.
  HWY_INLINE void Append(const LocalMatrices& group, size_t count) {
    AppendHalf(group, 0, count);
    if (count > 4) AppendHalf(group, 1, count - 4);
  }

 private:
  HWY_INLINE void AppendHalf(const LocalMatrices& group, size_t half, size_t count) {
    AppendNode<0>(group, half);
    if (count > 1) AppendNode<1>(group, half);
    if (count > 2) AppendNode<2>(group, half);
    if (count > 3) AppendNode<3>(group, half);
  }

  template <int kLane>
  HWY_INLINE void AppendNode(const LocalMatrices& group, size_t half) {
    static constexpr glm::mat4 kIdentity(1);
    hwy::Prefetch(upcoming_++);
    const int parent = *parents_++;
    group.Multiply<kLane>(glm::value_ptr(parent == kNone ? kIdentity : matrices_[parent]), half,
                          glm::value_ptr(*next_++));
  }

  const glm::mat4* matrices_;
  const int* parents_;
  glm::mat4* next_;
  const glm::mat4* upcoming_;
};

}  // namespace orrery::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
