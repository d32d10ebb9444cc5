#include "sim/world/motion/sample.h"

#include <algorithm>
#include <cmath>

#include "sim/base/error.h"
#include "sim/math/ranges.h"
#include "sim/math/time.h"

namespace orrery {
namespace {

// A glide turns the short way round, so it has to stay under half a turn.
constexpr double kLongestGlideRadians = 3;
// The line through two samples is followed back by at most this many times their interval. Further
// back it would magnify their noise.
constexpr double kMostIntervalsBack = 4;

// The steady movement that is at `from` at the share 0, and at `to` at the share 1.
class Translation {
 public:
  Translation(const glm::dvec3& from, const glm::dvec3& to) : from_(from), step_(to - from) {}

  glm::dvec3 At(double share) const { return from_ + step_ * share; }
  // How many shares one glide can cover.
  static double longest_glide() { return kNever; }

 private:
  glm::dvec3 from_;
  glm::dvec3 step_;
};

class SteadyTurn {
 public:
  SteadyTurn(const glm::dquat& from, const glm::dquat& to) : from_(from) {
    const glm::dquat step = (glm::dot(from, to) < 0 ? -to : to) * glm::conjugate(from);
    const glm::dvec3 axis(step.x, step.y, step.z);
    if (const double sine = glm::length(axis); sine > 0) {
      axis_ = axis / sine;
      radians_ = 2 * std::atan2(sine, step.w);
    }
  }

  glm::dquat At(double share) const {
    return glm::normalize(glm::angleAxis(radians_ * share, axis_) * from_);
  }
  double longest_glide() const { return radians_ > 0 ? kLongestGlideRadians / radians_ : kNever; }

 private:
  glm::dquat from_;
  glm::dvec3 axis_{0, 1, 0};
  double radians_ = 0;
};

// The glide of one part of a transform.
template <typename Value>
struct PartGlide {
  Value from;
  Value to;
  Fade fade;
};

// `plain` goes straight to the sample, or is there already if the sample is past.
template <typename Line, typename Value>
PartGlide<Value> Fitted(const PartGlide<Value>& previous, PartGlide<Value> plain,
                        const TransformSample& sample, double now) {
  const Value& value = plain.to;
  if (sample.time > now) {
    const double lead = previous.fade.end_time() - now;
    const double interval = sample.time - previous.fade.end_time();
    if (previous.fade.seconds == 0 || lead <= 0 || interval <= 0) return plain;
    const Line line(previous.to, value);
    const double back = lead / interval;
    if (back <= kMostIntervalsBack && 1 + back <= line.longest_glide()) plain.from = line.At(-back);
    return plain;
  }

  const double seconds = sample.extrapolate_seconds;
  if (sample.time + seconds <= now) return plain;
  const double interval = sample.time - previous.fade.start_time;
  // A first sample stands still, in a glide that tells the next one its time.
  if (previous.fade.seconds == 0 || interval <= 0) return {value, value, {sample.time, seconds}};
  const Line line(previous.from, value);
  const double shares = std::min(seconds / interval, line.longest_glide());
  return {value, line.At(1 + shares), {sample.time, shares * interval}};
}

}  // namespace

absl::Status FollowSample(Placement& placement, const TransformSample& sample, double now) {
  ORRERY_RETURN_IF_ERROR(CheckRange("overSeconds", sample.extrapolate_seconds, 0));
  const Glide old_glide = *placement.glide;
  const Transform old_target = placement.transform;
  ORRERY_RETURN_IF_ERROR(
      SetTransformOf(placement, sample.transform, std::max(sample.time - now, 0.0), now));

  Glide glide = placement.glide ? *placement.glide : Glide{.from = placement.transform};
  const auto fit = [&]<typename Line, typename Value>(Value Transform::* part, Fade Glide::* fade) {
    const PartGlide<Value> fitted = Fitted<Line, Value>(
        {old_glide.from.*part, old_target.*part, old_glide.*fade},
        {glide.from.*part, placement.transform.*part, glide.*fade}, sample, now);
    glide.from.*part = fitted.from;
    placement.transform.*part = fitted.to;
    glide.*fade = fitted.fade;
  };
  if (sample.transform.position) {
    fit.operator()<Translation>(&Transform::position, &Glide::position);
  }
  if (sample.transform.rotation) fit.operator()<SteadyTurn>(&Transform::rotation, &Glide::rotation);
  placement.glide.Edit() = glide;
  DropFinishedGlide(placement, now);
  ORRERY_RETURN_IF_ERROR(CheckVector("the extrapolated position", glide.from.position));
  return CheckVector("the extrapolated position", placement.transform.position);
}

}  // namespace orrery
