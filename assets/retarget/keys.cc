#include "assets/retarget/keys.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sim/model/baked.h"

namespace orrery::assets::retarget {
namespace {

// A joint's new rotation mixes those of several, so it curves between the source's keys. Frames
// that lie closer than any capture's add nothing.
constexpr double kLongestGapSeconds = 1.0 / 59;
constexpr double kShortestGapSeconds = 1.0 / 130;
// Both gaps widen in a clip that would otherwise get more keys than this.
constexpr double kMaxKeys = 100'000;

bool AreNear(std::span<const float> a, std::span<const float> b) {
  float largest = 0;
  float difference = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    largest = std::max(largest, std::abs(a[i]));
    difference = std::max(difference, std::abs(a[i] - b[i]));
  }
  return difference <= 1e-5F * largest;
}

bool IsConstant(const Track& track) {
  const Keys keys(track);
  for (size_t key = 1; key < keys.size(); ++key) {
    if (!AreNear(keys.value(0), keys.value(key))) return false;
  }
  return true;
}

}  // namespace

std::vector<KeyTime> KeyTimesOf(const Clip& clip) {
  const auto end = static_cast<float>(clip.duration);
  std::vector<std::pair<float, bool>> frames = {{end, false}};  // And whether the clip jumps there.
  for (const TimeGrid& grid : clip.baked->grids) {
    for (size_t i = 0; i < grid.times().size(); ++i) {
      const float time = grid.times()[i];
      if (time > 0 && time <= end) frames.emplace_back(time, i > 0 && grid.times()[i - 1] == time);
    }
  }
  std::ranges::sort(frames, {},
                    [](const auto& frame) { return std::pair(frame.first, !frame.second); });

  const double shortest = std::max(kShortestGapSeconds, clip.duration / kMaxKeys);
  const double longest = std::max(kLongestGapSeconds, shortest);
  std::vector<KeyTime> times = {{0}};
  for (const auto& [time, jumps] : frames) {
    const double last = times.back().time;
    if (time == last || (time - last < shortest && !jumps && time != end)) continue;
    const auto steps = static_cast<int>(std::ceil((time - last) / longest));
    for (int step = 1; step < steps; ++step) {
      times.push_back({static_cast<float>(last + (time - last) * step / steps)});
    }
    if (jumps) times.push_back({time, Side::kBefore});
    times.push_back({time});
  }
  return times;
}

TrackWriter::TrackWriter(const Skeleton& skeleton, std::span<const int> driven,
                         std::span<const NodeTransform> pose)
    : skeleton_(skeleton) {
  std::vector<bool> written(skeleton.size());
  for (const int node : driven) written[node] = true;
  for (int node = 0; node < skeleton.size(); ++node) {
    if (!written[node] && pose[node] == skeleton.rest[node]) continue;
    tracks_.push_back({.node = node, .property = Track::Property::kRotation});
    tracks_.push_back({.node = node, .property = Track::Property::kPosition});
  }
}

void TrackWriter::Add(float time, std::span<const NodeTransform> locals) {
  for (Track& track : tracks_) {
    std::vector<float>& values = track.values;
    const auto& [p, q, scale] = locals[track.node];
    if (track.property == Track::Property::kPosition) {
      values.insert(values.end(), {p.x, p.y, p.z});
    } else {
      const glm::vec4 xyzw(q.x, q.y, q.z, q.w);
      const bool flipped = !values.empty() && Dot(std::span(values).last(4), {&xyzw.x, 4}) < 0;
      for (int i = 0; i < 4; ++i) values.push_back(flipped ? -xyzw[i] : xyzw[i]);
    }
    track.times.push_back(time);
  }
}

std::vector<Track> TrackWriter::Finish() && {
  std::vector<Track> tracks;
  for (Track& track : tracks_) {
    if (IsConstant(track)) {
      const std::span<const float> first = Keys(track).value(0);
      const glm::vec3& rest = skeleton_.rest[track.node].position;
      if (track.property == Track::Property::kPosition && AreNear(first, {&rest.x, 3})) continue;
      std::vector<float> values(first.begin(), first.end());
      values.insert(values.end(), first.begin(), first.end());
      track.values = std::move(values);
      track.times = {track.times.front(), track.times.back()};
    }
    tracks.push_back(std::move(track));
  }
  return tracks;
}

}  // namespace orrery::assets::retarget
