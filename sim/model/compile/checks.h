// What a rig or model must satisfy before anything trusts it. Errors have the reason INVALID_MODEL.

#pragma once

#include <absl/status/status.h>

#include "sim/base/error.h"
#include "sim/model/model.h"

namespace orrery {

inline constexpr size_t kMaxNodes = 1 << 18;
inline constexpr size_t kMaxClips = 1 << 14;
inline constexpr size_t kMaxMorphWeights = 1 << 18;

template <typename... Args>
absl::Status InvalidModel(const absl::FormatSpec<Args...>& format, const Args&... args) {
  return InvalidArgument("INVALID_MODEL", format, args...);
}

// Whether `index` is below `count`, or is kNone.
inline bool IsIndexOrNone(int index, size_t count) {
  return index == kNone || (index >= 0 && static_cast<size_t>(index) < count);
}
inline bool IsIndex(int index, size_t count) {
  return index != kNone && IsIndexOrNone(index, count);
}

absl::Status CheckSkeleton(const Skeleton& skeleton);

// Its node, sizes and numbers, but not the order of its keys.
absl::Status CheckTrack(const Track& track, const Skeleton& skeleton);

absl::Status CheckClips(const Rig& rig);

// Of a baked rig: that no clip can overflow a matrix.
absl::Status CheckMagnitudes(const Rig& rig);

// The fields that Measure fills in.
absl::Status CheckBounds(const Rig& rig);

// That each attribute has the length that the positions ask for.
absl::Status CheckAttributeSizes(const Primitive& primitive);

// Everything of a model but its rig, which is checked already.
absl::Status CheckGeometry(const Model& model);

}  // namespace orrery
