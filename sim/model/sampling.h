// Reading authored tracks.

#pragma once

#include <span>

#include "sim/model/track.h"

namespace orrery {

// Where a track jumps, it has two values at one time.
enum class Side : uint8_t { kBefore, kAfter };

// The keys of a track whose sizes have been checked, and that has at least one.
class Keys {
 public:
  explicit Keys(const Track& track)
      : track_(track),
        cubic_(track.interpolation == Track::Interpolation::kCubic),
        width_(track.values.size() / track.times.size() / (cubic_ ? 3 : 1)) {}

  size_t size() const { return track_.times.size(); }
  size_t width() const { return width_; }

  std::span<const float> value(size_t key) const { return Group(cubic_ ? 3 * key + 1 : key); }
  std::span<const float> in_tangent(size_t key) const { return Group(3 * key); }
  std::span<const float> out_tangent(size_t key) const { return Group(3 * key + 2); }

  // Writes the track's components from `first` on, as many as `out` holds. A rotation is read
  // whole, and comes out at unit length.
  void Sample(float time, Side side, size_t first, std::span<float> out) const;

 private:
  std::span<const float> Group(size_t index) const {
    return {track_.values.data() + index * width_, width_};
  }

  const Track& track_;
  bool cubic_;
  size_t width_;
};

// x y z w.
inline float Dot(std::span<const float> a, std::span<const float> b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
}

// Scales x y z w to unit length. Zero becomes the identity, and what is of unit length already
// keeps its bits.
void NormalizeRotation(std::span<float> rotation);

}  // namespace orrery
