#include "sim/history/sample_track.h"

#include <array>
#include <cstring>
#include <span>

namespace orrery {
namespace {

// A longer run spreads its overhead over more samples, and takes longer to decode.
constexpr uint32_t kSamplesInRun = 48;
// The allocator's header, and the run's place in a queue that has room to grow.
constexpr size_t kRunOverheadBytes = 64;

// Nearly every sample fits in this many bytes, which are quicker to copy than its exact size.
constexpr size_t kUsualSampleBytes = 64;

// Decodes samples until one was superseded after `revision`, or the bytes end.
void DecodePast(uint64_t revision, std::span<const uint8_t> bytes, double tick_hz,
                SampleState& state) {
  if (bytes.empty()) return;
  const uint8_t* next = bytes.data() + kSamplePaddingBytes;
  while (state.until <= revision && next != bytes.data() + bytes.size()) {
    next = DecodeSample(next, tick_hz, state);
  }
}

}  // namespace

size_t SampleTrack::Append(uint64_t until, const Placement& placement, double tick_hz) {
  std::array<uint8_t, kMaxSampleBytes> sample;
  until_before_last_ = last_.until;
  uint8_t* const end = EncodeSample(until, placement, tick_hz, last_, sample.data());
  const auto size = static_cast<uint32_t>(end - sample.data());
  ++open_count_;
  if (size <= kUsualSampleBytes && tail_end_ + kUsualSampleBytes <= kTailBytes &&
      open_count_ < kSamplesInRun) {
    std::memcpy(&tail_[tail_end_], sample.data(), kUsualSampleBytes);
    tail_end_ += size;
    return 0;
  }

  const size_t before = bytes();
  if (open_.empty()) open_.resize(kSamplePaddingBytes);
  open_.insert(open_.end(), tail_.begin() + kSamplePaddingBytes, tail_.begin() + tail_end_);
  open_.insert(open_.end(), sample.data(), end);
  tail_end_ = kSamplePaddingBytes;
  if (open_count_ == kSamplesInRun) CloseRun();
  return bytes() - before;
}

// The next run is likely to be as long, so the buffer keeps just a little more room than that.
void SampleTrack::CloseRun() {
  const size_t size = open_.size();
  runs_.Push({last_.until, open_});
  closed_bytes_ += size + kRunOverheadBytes;
  open_.clear();
  if (open_.capacity() > size + size / 4) open_.shrink_to_fit();
  open_.reserve(size + size / 16);
  open_count_ = 0;
  last_ = {};
}

std::optional<SampleState> SampleTrack::After(uint64_t revision, double tick_hz) const {
  std::optional<SampleState> state;
  if (const std::span<const Run> runs = runs_.After(revision); !runs.empty()) {
    DecodePast(revision, runs.front().bytes, tick_hz, state.emplace());
  } else if (last_.until > revision && until_before_last_ <= revision) {
    state = last_;  // Most reads look back only this far.
  } else if (last_.until > revision) {
    DecodePast(revision, open_, tick_hz, state.emplace());
    DecodePast(revision, std::span(tail_).first(tail_end_), tick_hz, *state);
  }
  return state;
}

void SampleTrack::DropThrough(uint64_t revision) {
  runs_.DropThrough(revision,
                    [&](const Run& run) { closed_bytes_ -= run.bytes.size() + kRunOverheadBytes; });
  if (runs_.empty() && last_.until <= revision) *this = {};
}

uint64_t SampleTrack::next_expiry() const {
  if (!runs_.empty()) return runs_.next_expiry();
  return open_count_ > 0 ? last_.until : kNoRevision;
}

}  // namespace orrery
