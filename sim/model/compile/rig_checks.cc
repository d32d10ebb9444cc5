#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "sim/base/text.h"
#include "sim/math/ranges.h"
#include "sim/model/baked.h"
#include "sim/model/compile/checks.h"
#include "sim/model/motion/measure_motion.h"
#include "sim/model/sampling.h"

namespace orrery {
namespace {

// Far beyond any real model, and far enough below the largest float to leave room for products.
constexpr double kLargestValue = 1e12;
constexpr double kLargestProduct = 1e24;

bool IsModerate(double value) { return std::abs(value) <= kLargestValue; }

bool IsModerate(const glm::dvec3& vector) {
  return IsModerate(vector.x) && IsModerate(vector.y) && IsModerate(vector.z);
}

bool AreModerate(std::span<const float> values) {
  return std::ranges::all_of(values, [](float value) { return IsModerate(value); });
}

bool IsUnit(float length_squared) { return std::abs(length_squared - 1) < 1e-4F; }

absl::Status CheckNames(std::span<const std::string> names, const char* kind) {
  absl::flat_hash_set<absl::string_view> seen;
  for (const std::string& name : names) {
    if (name.empty() || ValidUtf8(name) != name || !seen.insert(name).second) {
      return InvalidModel("the %s name %s is empty, repeated or not UTF-8", kind, Quoted(name));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckDepthFirst(const Skeleton& skeleton) {
  std::vector<int> path = {kNone};
  for (int node = 0; node < skeleton.size(); ++node) {
    while (!path.empty() && path.back() != skeleton.parents[node]) path.pop_back();
    if (path.empty()) {
      return InvalidModel("node %s is not in depth-first order", Quoted(skeleton.names[node]));
    }
    path.push_back(node);
  }
  return absl::OkStatus();
}

absl::Status CheckMorphs(const Skeleton& skeleton) {
  const std::span<const std::string> names = skeleton.morph_names;
  if (names.size() > kMaxMorphWeights) {
    return InvalidModel("it has %d morph weights; the most is %d", names.size(), kMaxMorphWeights);
  }
  size_t next = 0;
  for (const MorphRange& range : skeleton.morph_ranges) {
    if (std::cmp_not_equal(range.first, next) || range.count < 0 ||
        next + range.count > names.size()) {
      return InvalidModel("the nodes' morph weights do not follow one another");
    }
    ORRERY_RETURN_IF_ERROR(CheckNames(names.subspan(next, range.count), "morph target"));
    next += range.count;
  }
  if (next != names.size() || skeleton.rest_morph_weights.size() != names.size() ||
      !AreModerate(skeleton.rest_morph_weights)) {
    return InvalidModel("a morph weight at rest is missing or not finite");
  }
  return absl::OkStatus();
}

absl::Status CheckKeys(const Track& track, const Clip& clip) {
  if (!std::ranges::is_sorted(track.times) || track.times.back() > clip.duration) {
    return InvalidModel("a track's keys are out of order, or later than the clip's end");
  }
  if (track.property != Track::Property::kRotation ||
      track.interpolation == Track::Interpolation::kCubic) {
    return absl::OkStatus();
  }
  const Keys keys(track);
  for (size_t key = 0; key < keys.size(); ++key) {
    if (!IsUnit(Dot(keys.value(key), keys.value(key)))) {
      return InvalidModel("a rotation key is not of unit length");
    }
  }
  return absl::OkStatus();
}

absl::Status CheckClip(const Clip& clip, const Skeleton& skeleton) {
  ORRERY_RETURN_IF_ERROR(CheckRange("its duration", clip.duration, 0));
  if (!IsValidMotion(clip.motion, skeleton.size())) {
    return InvalidModel("its motion has a root that does not exist, or a number out of range");
  }
  absl::flat_hash_set<std::pair<int, Track::Property>> seen;
  for (const Track& track : clip.tracks) {
    ORRERY_RETURN_IF_ERROR(CheckTrack(track, skeleton));
    ORRERY_RETURN_IF_ERROR(CheckKeys(track, clip));
    if (!seen.emplace(track.node, track.property).second) {
      return InvalidModel("two tracks set one property of %s", Quoted(skeleton.names[track.node]));
    }
  }
  double earliest = 0;
  for (const Marker& marker : clip.markers) {
    if (!(marker.time >= earliest && marker.time <= clip.duration) ||
        ValidUtf8(marker.name) != marker.name) {
      return InvalidModel("marker %s is out of order or outside the clip", Quoted(marker.name));
    }
    earliest = marker.time;
  }
  return absl::OkStatus();
}

bool IsValid(const Box& box) {
  return box == Box() || (IsFinite(box.min) && IsFinite(box.max) && !box.empty());
}

}  // namespace

absl::Status CheckSkeleton(const Skeleton& skeleton) {
  const size_t size = skeleton.parents.size();
  if (size == 0 || size > kMaxNodes) {
    return InvalidModel("it has %d nodes; a model needs from 1 to %d", size, kMaxNodes);
  }
  if (skeleton.names.size() != size || skeleton.source_indices.size() != size ||
      skeleton.rest.size() != size || skeleton.morph_ranges.size() != size) {
    return InvalidModel("the lists of its skeleton differ in length");
  }
  ORRERY_RETURN_IF_ERROR(CheckNames(skeleton.names, "node"));
  ORRERY_RETURN_IF_ERROR(CheckDepthFirst(skeleton));
  for (size_t node = 0; node < size; ++node) {
    const NodeTransform& rest = skeleton.rest[node];
    if (!IsModerate(rest.position) || !IsModerate(rest.scale) ||
        !IsUnit(glm::dot(rest.rotation, rest.rotation))) {
      return InvalidModel("the transform of node %s has a number that is not finite, or is huge",
                          Quoted(skeleton.names[node]));
    }
  }
  return CheckMorphs(skeleton);
}

absl::Status CheckTrack(const Track& track, const Skeleton& skeleton) {
  if (!IsIndex(track.node, skeleton.size())) {
    return InvalidModel("a track animates node %d, which does not exist", track.node);
  }
  if (track.property > Track::Property::kMorphWeights ||
      track.interpolation > Track::Interpolation::kCubic) {
    return InvalidModel("a track has an unknown property or interpolation");
  }
  const std::array<int, 4> widths = {3, 4, 3, skeleton.morph_ranges[track.node].count};
  const size_t expected = track.times.size() * widths[static_cast<int>(track.property)] *
                          (track.interpolation == Track::Interpolation::kCubic ? 3 : 1);
  const std::string& node = skeleton.names[track.node];
  if (expected == 0 || track.values.size() != expected) {
    return InvalidModel("a track of node %s has %d values for %d keys; it needs %d", Quoted(node),
                        track.values.size(), track.times.size(), expected);
  }
  if (!AreModerate(track.times) || !AreModerate(track.values)) {
    return InvalidModel("a track of node %s has a number that is not finite, or is huge",
                        Quoted(node));
  }
  return absl::OkStatus();
}

absl::Status CheckClips(const Rig& rig) {
  if (rig.clips.size() > kMaxClips) {
    return InvalidModel("it has %d clips; the most is %d", rig.clips.size(), kMaxClips);
  }
  std::vector<std::string> names;
  for (const Clip& clip : rig.clips) {
    if (const absl::Status status = CheckClip(clip, rig.skeleton); !status.ok()) {
      return InvalidModel("clip %s: %s", Quoted(clip.name), status.message());
    }
    names.push_back(clip.name);
  }
  return CheckNames(names, "clip");
}

absl::Status CheckMagnitudes(const Rig& rig) {
  const auto largest = [](const Box& box) { return MaxComponent(glm::max(-box.min, box.max)); };
  std::vector<double> scales(rig.skeleton.size());
  for (int node = 0; node < rig.skeleton.size(); ++node) {
    const int parent = rig.skeleton.parents[node];
    const double above = parent == kNone ? 1 : scales[parent];
    const NodeRange& range = rig.baked->node_ranges[node];
    scales[node] = above * largest(range.scales);
    if (!(scales[node] <= kLargestProduct && above * largest(range.positions) <= kLargestProduct)) {
      return InvalidModel("the scales down to node %s multiply to a number too large to use",
                          Quoted(rig.skeleton.names[node]));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckBounds(const Rig& rig) {
  const auto is_length = [](double length) { return std::isfinite(length) && length >= 0; };
  const size_t nodes = rig.skeleton.size();
  if (rig.part_boxes.size() != nodes || rig.node_reaches.size() != nodes ||
      rig.morph_reaches.size() != rig.skeleton.morph_names.size()) {
    return InvalidModel("its bounds do not cover every node and morph weight");
  }
  if (!IsValid(rig.box) || !IsModerate(rig.sphere.center) || !IsModerate(rig.sphere.radius) ||
      rig.sphere.radius < 0 || !std::ranges::all_of(rig.part_boxes, IsValid) ||
      !std::ranges::all_of(rig.node_reaches, is_length) ||
      !std::ranges::all_of(rig.morph_reaches, is_length)) {
    return InvalidModel("its size is not finite, or is above %g m", kLargestValue);
  }
  return absl::OkStatus();
}

}  // namespace orrery
