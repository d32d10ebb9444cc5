#include <algorithm>
#include <cmath>
#include <vector>

#include "sim/anim/blend_rates.h"
#include "sim/anim/patching.h"
#include "sim/base/error.h"
#include "sim/base/number_text.h"
#include "sim/math/ranges.h"

namespace orrery {
namespace {

// A clip that is shorter than this is a pose, which has no cycle to keep in step.
constexpr double kShortestCycleSeconds = 1e-3;

absl::Status CheckPointCount(std::string_view field, size_t count) {
  if (count >= 1 && count <= kMaxBlendPoints) return absl::OkStatus();
  return InvalidArgument("INVALID_ANIMATION", "%s has %d items; give from 1 to %d",
                         std::string(field), count, kMaxBlendPoints);
}

// Sorts the points, and returns the first of two that have one position, or null.
const Blend::Point* SortAndFindTie(std::vector<Blend::Point>& points) {
  std::ranges::stable_sort(points, {}, &Blend::Point::position);
  const auto tie = std::ranges::adjacent_find(points, {}, &Blend::Point::position);
  return tie == points.end() ? nullptr : &*tie;
}

Blend AtLowestPosition(std::vector<Blend::Point>& points, bool is_locomotion, const Rig& rig) {
  AlignCycles(points, is_locomotion, rig);
  return {.points = SharedArray<Blend::Point>(points),
          .parameter = {points[0].position, points[0].position}};
}

void GlideParameter(Blend& blend, double parameter, const Fade& fade, double now) {
  blend.parameter = {fade.seconds > 0 ? ValueAt(blend.parameter, now) : parameter, parameter, fade};
}

}  // namespace

void AlignCycles(std::span<Blend::Point> points, bool is_locomotion, const Rig& rig) {
  const auto walks = [&](const Blend::Point& point) {
    const ClipMotion& motion = rig.clips[point.clip].motion;
    return is_locomotion ? point.position > 0 : motion.speed() > 0;
  };
  // An idle has nothing to keep in step with a walk, and would breathe at the pace of its steps.
  const bool any_walks = is_locomotion || std::ranges::any_of(points, walks);
  for (Blend::Point& point : points) {
    const Clip& clip = rig.clips[point.clip];
    const bool in_step = clip.duration >= kShortestCycleSeconds && (!any_walks || walks(point));
    point.cycles = in_step ? std::max(clip.motion.strides, 1) : 0;
    point.offset = in_step ? clip.motion.stance_phase : 0;
  }
}

absl::StatusOr<Blend> MakeBlend(const BlendSpace& space, const Rig& rig) {
  ORRERY_RETURN_IF_ERROR(CheckPointCount("points", space.points.size()));
  std::vector<Blend::Point> points;
  points.reserve(space.points.size());
  for (const BlendSpace::Point& point : space.points) {
    ORRERY_RETURN_IF_ERROR(CheckRange("points.position", point.position));
    const absl::StatusOr<int> clip = rig.FindClip(point.clip);
    if (!clip.ok()) return Within("points", clip.status());
    points.push_back({.position = point.position, .clip = *clip});
  }
  if (const Blend::Point* const tie = SortAndFindTie(points)) {
    return InvalidArgument("INVALID_ANIMATION",
                           "%s and %s are both at the position %s; give each its own",
                           Quoted(rig.clips[tie[0].clip].name), Quoted(rig.clips[tie[1].clip].name),
                           NumberText(tie->position));
  }
  Blend blend = AtLowestPosition(points, /*is_locomotion=*/false, rig);
  blend.SetRate(NaturalRate(blend, blend.parameter.to, rig));
  return blend;
}

absl::StatusOr<Blend> MakeBlend(const Locomotion& locomotion, const Rig& rig) {
  ORRERY_RETURN_IF_ERROR(CheckPointCount("clips", locomotion.clips.size()));
  ORRERY_RETURN_IF_ERROR(CheckRange("transitionSeconds", locomotion.transition_seconds, 0));
  if (!locomotion.speeds.empty() && locomotion.speeds.size() != locomotion.clips.size()) {
    return InvalidArgument("INVALID_ANIMATION",
                           "speeds has %d items for %d clips; give one for each",
                           locomotion.speeds.size(), locomotion.clips.size());
  }
  std::vector<Blend::Point> points;
  points.reserve(locomotion.clips.size());
  for (size_t i = 0; i < locomotion.clips.size(); ++i) {
    const absl::StatusOr<int> clip = rig.FindClip(locomotion.clips[i]);
    if (!clip.ok()) return Within("clips", clip.status());
    const double speed =
        locomotion.speeds.empty() ? rig.clips[*clip].motion.speed() : locomotion.speeds[i];
    ORRERY_RETURN_IF_ERROR(CheckRange("speeds", speed, 0));
    points.push_back({.position = speed, .clip = *clip});
  }
  if (const Blend::Point* const tie = SortAndFindTie(points)) {
    return InvalidArgument(
        "INVALID_ANIMATION",
        "%s and %s both have a natural speed of %s m/s; leave one out, or give speeds",
        Quoted(rig.clips[tie[0].clip].name), Quoted(rig.clips[tie[1].clip].name),
        NumberText(tie->position));
  }
  Blend blend = AtLowestPosition(points, /*is_locomotion=*/true, rig);
  blend.gait = Blend::Gait{.transition_seconds = locomotion.transition_seconds};
  return blend;
}

void MoveParameter(Layer& layer, double parameter, const Fade& fade, const Rig& rig, double now) {
  Blend& blend = layer.blend.Edit();
  parameter = std::clamp(parameter, blend.points[0].position,
                         blend.points[blend.points.size() - 1].position);
  if (parameter == blend.parameter.to) return;
  GlideParameter(blend, parameter, fade, now);

  const Playback& clock = layer.clips[layer.lasting()];
  blend.Restart(clock.PhaseAt(now));
  const double present_rate = blend.RateAt(blend.start);
  blend.SetRate(NaturalRate(blend, parameter, rig));
  const double ramp_seconds = fade.seconds * clock.rate();
  if (ramp_seconds > 0 && present_rate > 0 && present_rate != blend.rate) {
    blend.start_rate = present_rate;
    blend.ramp_seconds = ramp_seconds;
  }
}

void SetGaitSpeed(Layer& layer, double speed, const Fade& fade, const Rig& rig, double now) {
  Blend& blend = layer.blend.Edit();
  const auto [parameter, rate] = GaitSettingFor(blend, speed, rig);
  blend.gait->speed = speed;
  if (parameter != blend.parameter.to) GlideParameter(blend, parameter, fade, now);
  // The entity's speed changes at once, so the feet would slide if the rate did not.
  blend.Restart(layer.clips[layer.lasting()].PhaseAt(now));
  blend.SetRate(rate);
}

}  // namespace orrery
