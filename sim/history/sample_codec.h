// Lossless compression of an entity's successive placements, if they have no motions. Each number
// is stored as the low bytes in which it differs from a prediction, so a step of a fed entity takes
// about 22 bytes, and 46 with a rotation. The bytes never leave the process.

#pragma once

#include <cstddef>
#include <cstdint>

#include "sim/world/motion/placement.h"

namespace orrery {

// A sample, with what the encoder and the decoder both remember in order to predict the next.
struct SampleState {
  Placement ToPlacement() const;

  uint64_t until = 0;
  Transform transform;
  bool gliding = false;
  int64_t fade_tick = 0;  // Those of the latest fade.
  double fade_seconds = 0;
  Sparse<Glide> glide;  // It keeps its memory while `gliding` is false.
};

// The most that EncodeSample writes, with the padding that it overwrites.
inline constexpr size_t kMaxSampleBytes = 288;
// The same for a placement without a glide: flags, revision, position, rotation and scale.
inline constexpr size_t kMaxPlainSampleBytes = 1 + 10 + 26 + 34 + 26;
// DecodeSample may read this many bytes before its input.
inline constexpr size_t kSamplePaddingBytes = 8;

// Writes the sample that follows `state`, and makes `state` that sample. Returns the end of what it
// wrote. `until` is later than the state's.
uint8_t* EncodeSample(uint64_t until, const Placement& placement, double tick_hz,
                      SampleState& state, uint8_t* out);

// The reverse. Returns the end of what it read.
const uint8_t* DecodeSample(const uint8_t* in, double tick_hz, SampleState& state);

}  // namespace orrery
