// What the writer and the reader of patches have to agree on.

#pragma once

#include <array>
#include <cstdint>

#include "orrery/v1/entity.pb.h"

namespace orrery::wire {

// What an edit does to a field. Each is written as its number of 0 bits and a 1, so the most
// frequent comes first.
enum class PatchOperation : uint8_t { kDouble, kMessage, kList, kReplace, kMerge };

// How a double is written, in the same code. Every form is exact.
enum class DoubleForm : uint8_t { kBinary64, kTick, kDecimal, kBinary32 };

// The orders of the exponential Golomb codes, where they are not 0.
inline constexpr int kIndexOrder = 5;
inline constexpr int kSmallOrder = 1;  // A list's length, an exponent, or a number of ticks.
inline constexpr int kLargeOrder = 4;  // A decimal's digits, or a number of bytes.

inline constexpr int kBinary64FractionBits = 52;
inline constexpr int kBinary32FractionBits = 23;
inline constexpr int kMaxExponent = 1000;
inline constexpr std::array kPowersOfTen = {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6};

// An edit of this field, which no message has, calls RestartLinearMotions with its double.
inline constexpr int kRestartField = 0;

// Moves the transform to where the linear motions have taken it by `time`, and starts them again
// there. A command that sets a new velocity does the same, so the position need not travel.
void RestartLinearMotions(double time, v1::Entity& entity);

}  // namespace orrery::wire
