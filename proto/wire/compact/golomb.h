// Exponential Golomb codes, in which a small number takes few bits. The leading zeros say how many
// bits beyond the code's `order` follow the first 1.

#pragma once

#include <bit>
#include <cstdint>
#include <optional>

#include "proto/wire/compact/bits.h"

namespace orrery::wire {

// Numbers 0, -1, 1, -2, ... as 0, 1, 2, 3, ...
constexpr uint64_t Zigzag(int64_t value) {
  return static_cast<uint64_t>(value << 1) ^ (value >> 63);
}
constexpr int64_t Unzigzag(uint64_t code) {
  return static_cast<int64_t>((code >> 1) ^ -(code & 1));
}

// Hands the code to put(bits, count), in two pieces.
template <typename Put>
constexpr void EmitGolomb(uint64_t value, int order, Put& put) {
  const uint64_t biased = value + (uint64_t{1} << order);
  const int width = std::bit_width(biased | 1) - 1;
  put(uint64_t{1} << (width - order), width - order + 1);
  put(LowBits(biased, width), width);
}

inline void PutGolomb(uint64_t value, int order, BitWriter& writer) {
  const auto put = [&](uint64_t bits, int count) { writer.Put(bits, count); };
  EmitGolomb(value, order, put);
}

// Nothing, if the code is cut short or too long.
inline std::optional<uint64_t> TakeGolomb(int order, BitReader& reader) {
  const int zeros = std::countr_zero(reader.Peek());
  const int width = zeros + order;
  if (width >= kMaxBitsAtOnce || !reader.Take(zeros + 1)) return std::nullopt;
  const std::optional<uint64_t> low = reader.Take(width);
  if (!low) return std::nullopt;
  return (uint64_t{1} << width) + *low - (uint64_t{1} << order);
}

}  // namespace orrery::wire
