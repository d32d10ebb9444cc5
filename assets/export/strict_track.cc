#include "assets/export/strict_track.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "sim/model/sampling.h"

namespace orrery::assets::glb {
namespace {

bool IsCubic(const Track& track) { return track.interpolation == Track::Interpolation::kCubic; }

// The rate of change of one component of a cubic at time 0, which lies between `key` and the next.
float SlopeAtZero(const Track& track, size_t key, size_t component) {
  const Keys keys(track);
  const float seconds = track.times[key + 1] - track.times[key];
  const float t = -track.times[key] / seconds;
  const float rise = keys.value(key + 1)[component] - keys.value(key)[component];
  return 6 * t * (1 - t) * rise / seconds +
         (1 - t) * (1 - 3 * t) * keys.out_tangent(key)[component] +
         t * (3 * t - 2) * keys.in_tangent(key + 1)[component];
}

// Replaces the keys up to time 0 with one there.
void StartAtZero(Track& track) {
  const Keys keys(track);
  const size_t width = keys.width();
  const size_t dropped = std::ranges::upper_bound(track.times, 0.0F) - track.times.begin();
  std::vector<float> first(IsCubic(track) ? 3 * width : width);
  keys.Sample(0, Side::kAfter, 0, std::span(first).subspan(IsCubic(track) ? width : 0, width));
  if (IsCubic(track) && dropped < keys.size()) {
    for (size_t i = 0; i < width; ++i) first[2 * width + i] = SlopeAtZero(track, dropped - 1, i);
  }

  track.times.erase(track.times.begin(), track.times.begin() + (dropped - 1));
  track.times.front() = 0;
  track.values.erase(track.values.begin(), track.values.begin() + (dropped - 1) * first.size());
  std::ranges::copy(first, track.values.begin());
}

// Of two keys at one time, which make a jump, the first moves a hair earlier.
void SeparateKeys(std::vector<float>& times) {
  for (size_t key = times.size() - 1; key-- > 0;) {
    times[key] = std::min(times[key], std::nextafter(times[key + 1], 0.0F));
  }
}

}  // namespace

Track StrictTrack(Track track) {
  if (track.times.front() < 0 || (track.times.size() > 1 && track.times[1] == 0))
    StartAtZero(track);
  SeparateKeys(track.times);
  if (!IsCubic(track)) return track;

  const size_t width = Keys(track).width();
  if (track.property == Track::Property::kRotation) {
    for (size_t key = 0; key < track.times.size(); ++key) {
      NormalizeRotation(std::span(track.values).subspan((3 * key + 1) * width, width));
    }
  }
  if (track.times.size() == 1) {
    track.values = std::vector(track.values.begin() + width, track.values.begin() + 2 * width);
    track.interpolation = Track::Interpolation::kStep;
  }
  return track;
}

}  // namespace orrery::assets::glb
