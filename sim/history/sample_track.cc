#include "sim/history/sample_track.h"

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <utility>

namespace orrery {
namespace {

// Each block is twice the one before, so that an entity which seldom moves takes little memory. A
// larger one spreads its overhead over more samples, and takes longer to decode.
constexpr size_t kSmallestBlockBytes = 128;
constexpr size_t kLargestBlockBytes = 1024;
static_assert(kSamplePaddingBytes + kMaxSampleBytes <= kLargestBlockBytes);

// A run's place in a queue that has room to grow.
constexpr size_t kRunOverheadBytes = 40;

// The block has a sample that was superseded after `revision`. This gives the first.
SampleState DecodePast(uint64_t revision, const uint8_t* block, double tick_hz) {
  SampleState state;
  const uint8_t* next = block + kSamplePaddingBytes;
  while (state.until <= revision) next = DecodeSample(next, tick_hz, state);
  return state;
}

}  // namespace

size_t SampleTrack::Append(uint64_t until, const Placement& placement, double tick_hz) {
  until_before_last_ = last_.until;
  if (std::cmp_less(limit_ - end_, placement.glide ? kMaxSampleBytes : kMaxPlainSampleBytes)) {
    return AppendNearLimit(until, placement, tick_hz);
  }
  end_ = EncodeSample(until, placement, tick_hz, last_, end_);
  return 0;
}

size_t SampleTrack::AppendNearLimit(uint64_t until, const Placement& placement, double tick_hz) {
  const size_t before = bytes_;
  std::array<uint8_t, kMaxSampleBytes> sample;
  uint8_t* sample_end = EncodeSample(until, placement, tick_hz, last_, sample.data());
  if (sample_end - sample.data() > limit_ - end_) {
    last_ = {};  // A run's first sample follows no other.
    sample_end = EncodeSample(until, placement, tick_hz, last_, sample.data());
    StartRun(sample_end - sample.data());
  }
  end_ = std::copy(sample.data(), sample_end, end_);
  return bytes_ - before;
}

void SampleTrack::StartRun(size_t sample_bytes) {
  const size_t wanted =
      std::max(2 * open_.block_bytes, std::bit_ceil(kSamplePaddingBytes + sample_bytes));
  const size_t block_bytes = std::clamp(wanted, kSmallestBlockBytes, kLargestBlockBytes);
  if (open_.block) {
    open_.until = until_before_last_;
    closed_.Push(std::move(open_));
  }
  open_ = {.block = std::make_unique_for_overwrite<uint8_t[]>(block_bytes),
           .block_bytes = block_bytes};
  end_ = std::fill_n(open_.block.get(), kSamplePaddingBytes, 0);
  limit_ = open_.block.get() + block_bytes;
  bytes_ += block_bytes + kRunOverheadBytes;
}

std::optional<SampleState> SampleTrack::After(uint64_t revision, double tick_hz) const {
  if (last_.until <= revision) return std::nullopt;
  if (until_before_last_ <= revision) return last_;  // Most reads look back only this far.
  const std::span<const Run> runs = closed_.After(revision);
  return DecodePast(revision, (runs.empty() ? open_ : runs.front()).block.get(), tick_hz);
}

void SampleTrack::DropThrough(uint64_t revision) {
  closed_.DropThrough(revision,
                      [&](const Run& run) { bytes_ -= run.block_bytes + kRunOverheadBytes; });
  if (last_.until <= revision) *this = {};
}

uint64_t SampleTrack::next_expiry() const {
  if (!closed_.empty()) return closed_.next_expiry();
  return open_.block ? last_.until : kNoRevision;
}

}  // namespace orrery
