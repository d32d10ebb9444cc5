#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <numeric>
#include <span>

#include "sim/base/text.h"
#include "sim/model/compile/checks.h"
#include "sim/model/compile/mend.h"
#include "sim/model/sampling.h"

namespace orrery {
namespace {

// All the numbers of one key, tangents included.
std::span<float> KeyValues(Track& track, size_t key) {
  const size_t size = track.values.size() / track.times.size();
  return {track.values.data() + key * size, size};
}

void SortKeys(Track& track) {
  std::vector<size_t> order(track.times.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t key) { return track.times[key]; });
  std::vector<float> times;
  std::vector<float> values;
  for (const size_t key : order) {
    times.push_back(track.times[key]);
    std::ranges::copy(KeyValues(track, key), std::back_inserter(values));
  }
  track.times = std::move(times);
  track.values = std::move(values);
}

// Whether a rotation key is the negative of what was meant. A cubic may go the long way round on
// purpose, but not between nearly equal rotations with tangents too small to carry it there.
bool IsFlipped(const Track& track, size_t key) {
  const Keys keys(track);
  const float dot = Dot(keys.value(key - 1), keys.value(key));
  if (track.interpolation != Track::Interpolation::kCubic) return dot < 0;
  const float seconds = track.times[key] - track.times[key - 1];
  const std::span<const float> tangent = keys.out_tangent(key - 1);
  return dot < -0.9F && seconds * std::sqrt(Dot(tangent, tangent)) < 1;
}

void MendRotations(Track& track) {
  for (size_t key = 0; key < track.times.size(); ++key) {
    const std::span<float> values = KeyValues(track, key);
    if (track.interpolation != Track::Interpolation::kCubic) NormalizeRotation(values);
    if (key > 0 && IsFlipped(track, key)) {
      for (float& value : values) value = -value;
    }
  }
}

// Of the tracks that set one property, the last one wins. Returns whether any lost.
bool DropOverruledTracks(std::vector<Track>& tracks) {
  absl::flat_hash_set<std::pair<int, Track::Property>> seen;
  std::ranges::reverse(tracks);
  const size_t dropped = std::erase_if(
      tracks, [&](const Track& track) { return !seen.emplace(track.node, track.property).second; });
  std::ranges::reverse(tracks);
  return dropped > 0;
}

}  // namespace

absl::StatusOr<Clip> MendClip(Asset::Clip source, const Skeleton& skeleton,
                              std::vector<std::string>& warnings) {
  Clip clip{.name = std::move(source.name), .markers = std::move(source.markers)};
  const auto warn = [&](const std::string& text) {
    std::string warning = absl::StrFormat("clip %s: %s", Quoted(clip.name), text);
    if (warnings.empty() || warnings.back() != warning) warnings.push_back(std::move(warning));
  };

  for (Track& track : source.tracks) {
    if (track.times.empty()) continue;
    if (track.property == Track::Property::kMorphWeights &&
        skeleton.morph_ranges[track.node].count == 0) {
      warn("morph weights for a node without morph targets were left out");
      continue;
    }
    ORRERY_RETURN_IF_ERROR(CheckTrack(track, skeleton));
    if (!std::ranges::is_sorted(track.times)) {
      warn("keys were out of order, and have been sorted");
      SortKeys(track);
    }
    if (track.property == Track::Property::kRotation) MendRotations(track);
    clip.duration = std::max<double>(clip.duration, track.times.back());
    clip.tracks.push_back(std::move(track));
  }
  if (DropOverruledTracks(clip.tracks)) warn("several tracks set one property; the last is used");

  for (Marker& marker : clip.markers) {
    marker.name = ValidUtf8(marker.name);
    if (!std::isfinite(marker.time)) {
      return InvalidModel("the time of marker %s is not finite", Quoted(marker.name));
    }
    const double inside = std::clamp(marker.time, 0.0, clip.duration);
    if (std::abs(inside - marker.time) > 1e-4) {
      warn(absl::StrFormat("marker %s was moved into the clip", Quoted(marker.name)));
    }
    marker.time = inside;
  }
  std::ranges::stable_sort(clip.markers, {}, &Marker::time);
  return clip;
}

}  // namespace orrery
