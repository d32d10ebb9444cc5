#include "proto/wire/compact/deltas.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "proto/wire/compact/golomb.h"
#include "sim/base/error.h"

namespace orrery::wire {
namespace {

using Triple = std::array<int64_t, 3>;

// How one of a track's two triples is coded.
struct Rules {
  int64_t max_value;
  int64_t max_stride;  // A longer step is a jump, which says nothing about the next.
};

constexpr Rules kPositionRules{kMaxPositionSteps, INT16_MAX};
// Passing half a turn flips all three signs, which has to count as a jump.
constexpr Rules kRotationRules{kRotationSteps, 400};
constexpr int kMaxOrder = 16;
constexpr int kMaxShortOrder = 3;

// The codes of the small misses that steady motion makes, by order and value.
struct ShortCode {
  uint16_t bits = 0;
  uint8_t length = 0;
};
constexpr auto kShortCodes = [] {
  std::array<std::array<ShortCode, 64>, kMaxShortOrder + 1> codes{};
  for (int order = 0; order <= kMaxShortOrder; ++order) {
    for (uint64_t value = 0; value < codes[order].size(); ++value) {
      auto put = [&code = codes[order][value]](uint64_t bits, int count) {
        code.bits |= bits << code.length;
        code.length += count;
      };
      EmitGolomb(value, order, put);
    }
  }
  return codes;
}();

template <typename Put>
[[gnu::always_inline]] inline void PutNumber(uint64_t value, int order, Put& put) {
  if (order <= kMaxShortOrder && value < kShortCodes[0].size()) [[likely]] {
    put(kShortCodes[order][value].bits, kShortCodes[order][value].length);
  } else {
    EmitGolomb(value, order, put);
  }
}

[[gnu::always_inline]] inline void Learn(Trend& trend, const Triple& step, uint64_t sum_of_misses,
                                         const Rules& rules) {
  const int64_t longest = std::max({std::abs(step[0]), std::abs(step[1]), std::abs(step[2])});
#pragma GCC unroll 3
  for (int axis = 0; axis < 3; ++axis) {
    trend.stride[axis] = static_cast<int16_t>(longest > rules.max_stride ? 0 : step[axis]);
  }
  trend.order = std::min<int>(std::bit_width(sum_of_misses / 8), kMaxOrder);
}

template <typename Values, typename Put>
[[gnu::always_inline]] inline void PutTriple(Values& values, Trend& trend, const Values& target,
                                             const Rules& rules, Put& put) {
  Triple step;
  uint64_t sum_of_misses = 0;
#pragma GCC unroll 3
  for (int axis = 0; axis < 3; ++axis) {
    step[axis] = target[axis] - values[axis];
    const uint64_t miss = Zigzag(step[axis] - trend.stride[axis]);
    PutNumber(miss, trend.order, put);
    sum_of_misses += miss;
  }
  values = target;
  Learn(trend, step, sum_of_misses, rules);
}

template <typename Values>
absl::Status TakeTriple(Values& values, Trend& trend, const Rules& rules, BitReader& reader) {
  Triple step;
  uint64_t sum_of_misses = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const std::optional<uint64_t> miss = TakeGolomb(trend.order, reader);
    if (!miss) return DataLoss("BAD_UPDATE", "deltas has a number that is cut short or too long");
    step[axis] = trend.stride[axis] + Unzigzag(*miss);
    if (std::abs(values[axis] + step[axis]) > rules.max_value) {
      return DataLoss("BAD_UPDATE", "deltas moves an entity off the grid");
    }
    values[axis] += step[axis];
    sum_of_misses += *miss;
  }
  Learn(trend, step, sum_of_misses, rules);
  return absl::OkStatus();
}

template <typename Put>
void PutStep(Track& track, const GridPoint& point, Put put) {
  PutTriple(track.point.position, track.position, point.position, kPositionRules, put);
  PutTriple(track.point.rotation, track.rotation, point.rotation, kRotationRules, put);
}

}  // namespace

StepCode Step(Track& track, const GridPoint& point) {
  uint64_t code = 0;
  uint64_t length = 0;
  PutStep(track, point, [&](uint64_t bits, int count) {
    code |= bits << (length % 64);
    length += count;
  });
  return {code, length};
}

void DeltaWriter::Write(uint32_t index, Track& track, const GridPoint& point) {
  WriteGap(index);
  PutStep(track, point, [&](uint64_t bits, int count) { bits_.Put(bits, count); });
}

void DeltaWriter::WriteGap(uint32_t index) {
  const auto put = [&](uint64_t bits, int count) { bits_.Put(bits, count); };
  PutNumber(index - next_index_, 0, put);
  next_index_ = index + 1;
}

absl::Status ReadDeltas(std::string_view bytes, std::span<Track> tracks,
                        absl::FunctionRef<void(size_t index)> moved) {
  BitReader reader(bytes);
  // Every step has a 1 in it, so the padding cannot be taken for one.
  for (size_t index = 0; reader.remaining() >= 8 || reader.Peek() != 0; ++index) {
    const std::optional<uint64_t> gap = TakeGolomb(0, reader);
    if (!gap || *gap >= tracks.size() - index) {
      return DataLoss("BAD_UPDATE", "deltas names an entity beyond the %d in view", tracks.size());
    }
    index += *gap;
    Track track = tracks[index];
    ORRERY_RETURN_IF_ERROR(
        TakeTriple(track.point.position, track.position, kPositionRules, reader));
    ORRERY_RETURN_IF_ERROR(
        TakeTriple(track.point.rotation, track.rotation, kRotationRules, reader));
    tracks[index] = track;
    moved(index);
  }
  return absl::OkStatus();
}

}  // namespace orrery::wire
