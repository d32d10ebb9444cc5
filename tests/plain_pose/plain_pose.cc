#include "tests/plain_pose/plain_pose.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace orrery {
namespace {

using Property = Track::Property;

// A position, a rotation, a scale or one morph weight, padded with zeros.
using Value = glm::dvec4;

// Which of those a value is.
struct Slot {
  bool is_rotation() const { return property == Property::kRotation; }

  int node;
  Property property;
  int target = 0;
};

glm::dquat AsQuat(const Value& value) { return {value.w, value.x, value.y, value.z}; }
Value AsValue(const glm::dquat& q) { return {q.x, q.y, q.z, q.w}; }

double Progress(const Fade& fade, double time) {
  return fade.seconds == 0 ? 1 : std::clamp((time - fade.start_time) / fade.seconds, 0.0, 1.0);
}

Value Sample(const Track& track, const Slot& slot, float time) {
  const bool cubic = track.interpolation == Track::Interpolation::kCubic;
  const size_t width = track.values.size() / track.times.size() / (cubic ? 3 : 1);
  const auto read = [&](size_t key, int part) {
    const float* const values = &track.values[(cubic ? 3 * key + part : key) * width];
    if (slot.property == Property::kMorphWeights) return Value(values[slot.target], 0, 0, 0);
    return Value(values[0], values[1], values[2], slot.is_rotation() ? values[3] : 0);
  };
  size_t key = 0;
  while (key + 1 < track.times.size() && track.times[key + 1] <= time) ++key;
  if (key + 1 == track.times.size() || time <= track.times[key] ||
      track.interpolation == Track::Interpolation::kStep) {
    return read(key, 1);
  }
  const double span = double{track.times[key + 1]} - track.times[key];
  const double t = (double{time} - track.times[key]) / span;
  const Value a = read(key, 1);
  const Value b = read(key + 1, 1);
  if (cubic) {
    return (2 * t * t * t - 3 * t * t + 1) * a + (t * t * t - 2 * t * t + t) * span * read(key, 2) +
           (3 * t * t - 2 * t * t * t) * b + (t * t * t - t * t) * span * read(key + 1, 0);
  }
  return slot.is_rotation() ? AsValue(glm::slerp(AsQuat(a), AsQuat(b), t)) : glm::mix(a, b, t);
}

Value Unit(const Value& value, const Slot& slot) {
  return slot.is_rotation() ? glm::normalize(value) : value;
}

double ClipTime(const Playback& playback, double duration, double time) {
  const double phase =
      playback.start_phase + (playback.paused ? 0 : playback.speed) * (time - playback.start_time);
  if (duration == 0) return 0;
  if (playback.loop == LoopMode::kOnce) return std::clamp(phase, 0.0, duration);
  if (phase >= 0 && phase <= duration) return phase;
  if (playback.loop == LoopMode::kPingPong) return std::abs(std::remainder(phase, 2 * duration));
  return phase - duration * std::floor(phase / duration);
}

double Share(const Rig& rig, const Layer& layer, size_t index, double time) {
  const size_t last = layer.clips.size() - 1;
  const double progress = Progress(layer.fade, time);
  const double share = layer.clips[index].start_share * (1 - progress) + (index == last) * progress;
  const Playback& playing = layer.clips[last];
  if (!layer.one_shot || playing.paused || playing.speed == 0 || playing.loop != LoopMode::kOnce) {
    return share;
  }
  const double goal = playing.speed > 0 ? rig.clips[playing.clip].duration : 0;
  const double end = playing.start_time + (goal - playing.start_phase) / playing.speed;
  const double back = time < end ? 0 : Progress({end, layer.fade.seconds}, time);
  return share * (1 - back) + (index + 1 == last) * back;
}

// A clip that a layer shows.
struct Showing {
  const Clip* clip;
  float time;
  double weight;
};

double BlendClipTime(const Blend& blend, const Blend::Point& point, double duration, double clock) {
  const double elapsed = clock - blend.start;
  double phase = blend.phase + blend.rate * elapsed;
  if (blend.ramp_seconds > 0) {
    const double ramped = std::clamp(elapsed, 0.0, blend.ramp_seconds);
    phase += (blend.start_rate - blend.rate) * (ramped - ramped * ramped / 2 / blend.ramp_seconds);
  }
  if (duration == 0) return 0;
  return duration *
         glm::fract(point.cycles == 0 ? clock / duration : point.offset + phase / point.cycles);
}

// It is 1 at the point's position, and falls to 0 at its neighbours'.
double BlendShare(const Blend& blend, size_t index, double time) {
  const double value =
      glm::mix(blend.parameter.from, blend.parameter.to, Progress(blend.parameter.fade, time));
  const double position = blend.points[index].position;
  if (value < position ? index == 0 : index + 1 == blend.points.size()) return 1;
  const double neighbor = blend.points[value < position ? index - 1 : index + 1].position;
  return std::max(1 - (value - position) / (neighbor - position), 0.0);
}

std::vector<Showing> ShowingIn(const Rig& rig, const Layer& layer, double time) {
  std::vector<Showing> clips;
  for (size_t i = 0; i < layer.clips.size(); ++i) {
    const Playback& playback = layer.clips[i];
    const double weight =
        Share(rig, layer, i, time) *
        glm::mix(layer.weight->from, layer.weight->to, Progress(layer.weight->fade, time));
    if (playback.clip != kNone) {
      const Clip& clip = rig.clips[playback.clip];
      clips.push_back({&clip, static_cast<float>(ClipTime(playback, clip.duration, time)), weight});
    }
    if (i + (layer.one_shot ? 2 : 1) != layer.clips.size()) continue;
    const double clock = playback.start_phase +
                         (playback.paused ? 0 : playback.speed) * (time - playback.start_time);
    for (size_t j = 0; j < layer.blend->points.size(); ++j) {
      const Blend::Point& point = layer.blend->points[j];
      const Clip& clip = rig.clips[point.clip];
      clips.push_back({&clip,
                       static_cast<float>(BlendClipTime(*layer.blend, point, clip.duration, clock)),
                       weight * BlendShare(*layer.blend, j, time)});
    }
  }
  return clips;
}

const Track* FindTrack(const Clip& clip, int node, Property property) {
  const auto track = std::ranges::find_if(clip.tracks, [&](const Track& each) {
    return each.node == node && each.property == property;
  });
  return track == clip.tracks.end() ? nullptr : &*track;
}

bool IsInMask(const Skeleton& skeleton, const Layer& layer, int node) {
  for (; node != kNone; node = skeleton.parents[node]) {
    if (std::ranges::count(*layer.mask, node) > 0) return true;
  }
  return layer.mask->empty();
}

Value Accumulate(const Value& sum, const Value& value, double weight, const Slot& slot) {
  return sum + value * (slot.is_rotation() && glm::dot(sum, value) < 0 ? -weight : weight);
}

Value AddDifference(const Value& value, const Value& origin, const Value& sample, double weight,
                    const Slot& slot) {
  if (!slot.is_rotation()) return value + (sample - origin) * weight;
  const Value difference = AsValue(glm::conjugate(AsQuat(origin)) * AsQuat(sample));
  const Value part =
      Value(0, 0, 0, 1 - weight) + difference * (difference.w < 0 ? -weight : weight);
  return AsValue(AsQuat(value) * glm::normalize(AsQuat(part)));
}

Value Animated(const Rig& rig, const Controller& controller, double time, const Slot& slot,
               const Value& rest) {
  Value value = rest;
  for (const Layer& layer : controller.layers) {
    if (!IsInMask(rig.skeleton, layer, slot.node)) continue;
    Value sum(0);
    double left_over = 1;
    for (const auto& [clip, clip_time, weight] : ShowingIn(rig, layer, time)) {
      const Track* const track = FindTrack(*clip, slot.node, slot.property);
      if (track == nullptr) continue;
      const Value sample = Unit(Sample(*track, slot, clip_time), slot);
      if (layer.additive) {
        const Value origin = clip->duration == 0 ? rest : Unit(Sample(*track, slot, 0), slot);
        value = AddDifference(value, origin, sample, weight, slot);
      } else {
        sum = Accumulate(sum, sample, weight, slot);
        left_over -= weight;
      }
    }
    value = Unit(Accumulate(sum, value, left_over, slot), slot);
  }
  return value;
}

template <typename Result, typename T>
Result Overridden(const Result& animated, const Tween<T>& tween, double time) {
  return glm::mix(Result(tween.from), tween.releasing ? animated : Result(tween.to),
                  Progress(tween.fade, time));
}

glm::dquat Overridden(const glm::dquat& animated, const Tween<Turn>& tween, double time) {
  const double progress = Progress(tween.fade, time);
  const auto turn = [&](double degrees) {
    return glm::angleAxis(glm::radians(degrees), glm::dvec3(tween.to.axis));
  };
  const glm::dquat from = tween.from.base;
  if (tween.releasing) return glm::slerp(from * turn(tween.from.degrees), animated, progress);
  return glm::slerp(from, glm::dquat(tween.to.base), progress) *
         turn(glm::mix(double{tween.from.degrees}, double{tween.to.degrees}, progress));
}

Transform LocalTransform(const Rig& rig, const Controller& controller, double time, int node) {
  const NodeTransform& rest = rig.skeleton.rest[node];
  const auto animated = [&](Property property, const Value& at_rest) {
    return Animated(rig, controller, time, {node, property}, at_rest);
  };
  Transform local{animated(Property::kPosition, {rest.position, 0}),
                  AsQuat(animated(Property::kRotation, AsValue(rest.rotation))),
                  animated(Property::kScale, {rest.scale, 0})};
  for (const NodeOverride& each : *controller.nodes) {
    if (each.node != node) continue;
    if (each.position) local.position = Overridden(local.position, *each.position, time);
    if (each.rotation) local.rotation = Overridden(local.rotation, *each.rotation, time);
    if (each.scale) local.scale = Overridden(local.scale, *each.scale, time);
  }
  return local;
}

// In model space, how far the clips that play in place have carried a node beyond its parent.
glm::dvec3 Travel(const Rig& rig, const Controller& controller, double time, int node) {
  glm::dvec3 travel(0);
  for (const Layer& layer : controller.layers) {
    if (!IsInMask(rig.skeleton, layer, node)) continue;
    const bool in_place =
        layer.root_motion != RootMotion::kAuthored || !layer.blend->points.empty();
    const glm::dvec3 beneath = travel;
    for (const auto& [clip, clip_time, weight] : ShowingIn(rig, layer, time)) {
      if (FindTrack(*clip, node, Property::kPosition) == nullptr) continue;
      if (!layer.additive) travel -= weight * beneath;
      if (in_place && clip->motion.root == node) {
        travel += weight * clip_time / clip->duration * clip->motion.displacement;
      }
    }
  }
  for (const NodeOverride& each : *controller.nodes) {
    if (each.node != node || !each.position) continue;
    travel *= each.position->releasing ? Progress(each.position->fade, time) : 0;
  }
  return travel;
}

}  // namespace

Pose PlainPose(const Rig& rig, const Controller& controller, double time) {
  const Skeleton& skeleton = rig.skeleton;
  Pose pose;
  for (int node = 0; node < skeleton.size(); ++node) {
    const int parent = skeleton.parents[node];
    const glm::dmat4 above = parent == kNone ? glm::mat4(1) : pose.matrices[parent];
    pose.matrices.emplace_back(above * LocalTransform(rig, controller, time, node).ToMatrix());
    pose.matrices.back()[3] -= glm::vec4(Travel(rig, controller, time, node), 0);
    for (int target = 0; target < skeleton.morph_ranges[node].count; ++target) {
      const Value rest(skeleton.rest_morph_weights[pose.morph_weights.size()], 0, 0, 0);
      pose.morph_weights.push_back(static_cast<float>(
          Animated(rig, controller, time, {node, Property::kMorphWeights, target}, rest).x));
    }
  }
  for (const MorphOverride& each : *controller.morphs) {
    float& weight = pose.morph_weights[each.morph];
    weight = static_cast<float>(Overridden(double{weight}, each.weight, time));
  }
  PlainConstraints(rig, controller, time, pose);
  return pose;
}

double MatrixError(std::span<const glm::mat4> actual, std::span<const glm::mat4> expected) {
  constexpr float kTiny = 1e-6F;
  const auto length = [](const glm::vec4& column) { return glm::length(glm::vec3(column)); };
  float farthest = kTiny;
  for (const glm::mat4& matrix : expected) farthest = std::max(farthest, length(matrix[3]));

  double largest = 0;
  for (size_t node = 0; node < expected.size(); ++node) {
    const glm::mat4& matrix = expected[node];
    const float longest =
        std::max({kTiny, length(matrix[0]), length(matrix[1]), length(matrix[2])});
    for (int column = 0; column < 4; ++column) {
      const double error =
          glm::distance(actual[node][column], matrix[column]) / (column < 3 ? longest : farthest);
      largest =
          std::isnan(error) ? std::numeric_limits<double>::infinity() : std::max(largest, error);
    }
  }
  return largest;
}

}  // namespace orrery
