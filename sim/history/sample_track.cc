#include "sim/history/sample_track.h"

#include <array>
#include <span>

namespace orrery {
namespace {

// A longer run spreads its overhead over more samples, and takes longer to decode.
constexpr uint32_t kSamplesInRun = 48;
// The allocator's header, and the run's place in a queue that has room to grow.
constexpr size_t kRunOverheadBytes = 64;

// The run has such a sample.
SampleState FirstSampleAfter(uint64_t revision, const std::vector<uint8_t>& run, double tick_hz) {
  SampleState state;
  const uint8_t* next = run.data() + kSamplePaddingBytes;
  while (state.until <= revision) next = DecodeSample(next, tick_hz, state);
  return state;
}

}  // namespace

void SampleTrack::Append(uint64_t until, const Placement& placement, double tick_hz) {
  if (open_count_ == kSamplesInRun) CloseRun();
  if (open_count_++ == 0) open_.resize(kSamplePaddingBytes);
  std::array<uint8_t, kMaxSampleBytes> buffer;
  open_.insert(open_.end(), buffer.data(),
               EncodeSample(until, placement, tick_hz, last_, buffer.data()));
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
  if (const std::span<const Run> runs = runs_.After(revision); !runs.empty()) {
    return FirstSampleAfter(revision, runs.front().bytes, tick_hz);
  }
  if (last_.until <= revision) return std::nullopt;
  return FirstSampleAfter(revision, open_, tick_hz);
}

void SampleTrack::DropThrough(uint64_t revision) {
  runs_.DropThrough(revision,
                    [&](const Run& run) { closed_bytes_ -= run.bytes.size() + kRunOverheadBytes; });
  if (last_.until <= revision) *this = {};
}

uint64_t SampleTrack::next_expiry() const {
  if (!runs_.empty()) return runs_.next_expiry();
  return open_count_ > 0 ? last_.until : kNoRevision;
}

}  // namespace orrery
