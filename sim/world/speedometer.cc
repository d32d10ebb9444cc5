#include "sim/world/speedometer.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <variant>

#include "sim/anim/blend_rates.h"

namespace orrery {
namespace {

// A speed that changes all the time is measured over spans of this length.
constexpr double kUnsteadySeconds = 0.1;
// Positions that are further apart in time than this are no feed.
constexpr double kLongestIntervalSeconds = 2;
// A feeder's next glide may come a tick late. A stop in between would cost two changes.
constexpr double kGlideGraceTicks = 1.5;
// A sample takes the time of a tick, so a feed at another rate than the world's has intervals that
// differ by a tick or two. The speed is then averaged, with this weight for the intervals before.
constexpr double kMaxJitterTicks = 2.5;
constexpr double kEarlierWeight = 0.85;
constexpr int kUnevenSamples = 12;

glm::dvec3 Levelled(const glm::dvec3& vector) { return {vector.x, 0, vector.z}; }

// What a placement's glide and motions add up to at one time.
struct Movement {
  void Add(const Oscillate& oscillate) { unsteady |= Levelled(oscillate.axis) != glm::dvec3(0); }
  void Add(const Linear& linear) { velocity += Levelled(linear.velocity); }
  void Add(const Path& path) { AddCurve(path.speed); }
  void Add(const Spin& spin) {
    const double radius = glm::length(glm::cross(spin.axis, scale * *spin.pivot));
    if (radius > 0) AddCurve(radius * glm::radians(std::abs(spin.degrees_per_second)));
  }
  void AddCurve(double speed) {
    unsteady |= curve_speed > 0;
    curve_speed = speed;
  }

  // Returns whether `time` is from `start` up to `end`, and notes when that changes.
  bool IsDuring(double time, double start, double end) {
    if (time < end) until = std::min(until, time < start ? start : end);
    return time >= start && time < end;
  }

  glm::dvec3 scale{1};
  glm::dvec3 velocity{0};  // Of all that goes in a straight line.
  double curve_speed = 0;  // Of a path, or a spin about a pivot.
  bool unsteady = false;
  double until = kNever;
};

}  // namespace

void Speedometer::Calibrate(const Blend& locomotion, const Rig& rig) {
  const Blend::Point& fastest = locomotion.points[locomotion.points.size() - 1];
  const ClipMotion& motion = rig.clips[fastest.clip].motion;
  forward_ = motion.speed() > 0 ? glm::normalize(motion.velocity) : glm::dvec3(0, 0, 1);
  top_speed_ = kMaxGaitSpeedup * fastest.position;
}

void Speedometer::NoteChange(const Placement& placement, double now) {
  const Reading stated = ReadMotions(placement, now);
  if (stated.speed == 0 && stated.until == kNever) return AddSample(placement.At(now), now);
  sample_time_ = expiry_ = -kNever;
}

Speedometer::Reading Speedometer::Read(const Placement& placement, double time) const {
  if (time < expiry_) return {distance_ / seconds_, expiry_};
  return ReadMotions(placement, time);
}

Speedometer::Reading Speedometer::ReadMotions(const Placement& placement, double time) const {
  Movement movement{.scale = placement.transform.scale};
  if (const Glide& glide = *placement.glide; placement.glide) {
    const Fade& fade = glide.position;
    const glm::dvec3 way = Levelled(placement.transform.position - glide.from.position);
    const double grace = glide.arrives ? 0 : kGlideGraceTicks * tick_seconds_;
    if (fade.seconds > 0 && movement.IsDuring(time, fade.start_time, fade.end_time() + grace)) {
      movement.velocity += way / fade.seconds;
    }
  }
  for (const Motion& motion : placement.motions) {
    if (!movement.IsDuring(time, motion.start_time, motion.EndTime())) continue;
    std::visit([&](const auto& kind) { movement.Add(kind); }, motion.kind);
  }

  const bool goes_straight = movement.velocity != glm::dvec3(0);
  const bool grows = (goes_straight || movement.curve_speed > 0) &&
                     placement.glide->scale.ProgressAt(time) < 1 &&
                     placement.glide->from.scale != placement.transform.scale;
  if (movement.unsteady || grows || (goes_straight && movement.curve_speed > 0)) {
    const double until = std::min(movement.until, time + kUnsteadySeconds);
    const Transform present = placement.At(time);
    const glm::dvec3 way = Levelled(placement.At(until).position - present.position);
    return {until > time ? SpeedOf(way / (until - time), present) : 0, until};
  }
  if (!goes_straight) {
    return {movement.curve_speed / glm::length(movement.scale * forward_), movement.until};
  }
  // A walker that is still turning to face its way is not walking backward.
  const double turned = std::max(time, placement.glide->rotation.end_time());
  return {SpeedOf(movement.velocity, placement.At(turned)), movement.until};
}

void Speedometer::AddSample(const Transform& transform, double now) {
  const double interval = now - sample_time_;
  const bool turned = std::exchange(rotation_, transform.rotation) != transform.rotation;
  const glm::dvec3 way = Levelled(transform.position - position_);
  const bool is_feed = interval <= kLongestIntervalSeconds;
  // A turn on the spot may come between two positions, and says nothing of the speed.
  if (is_feed && way == glm::dvec3(0) && (turned || interval == 0)) return;
  position_ = transform.position;
  sample_time_ = now;

  const double distance = SpeedOf(way, transform);
  const bool is_running = now < expiry_;
  if (!is_feed || distance == 0 ||
      std::abs(distance) > top_speed_ * std::max(interval, tick_seconds_) ||
      (interval == 0 && !is_running)) {
    interval_ = 0;
    expiry_ = -kNever;
    return;
  }

  const double jitter = std::abs(interval - interval_) / tick_seconds_;
  if (!is_running || (jitter > kMaxJitterTicks && interval > 0)) {
    uneven_samples_ = 0;
  } else {
    uneven_samples_ = jitter > 0.5 ? kUnevenSamples : std::max(uneven_samples_ - 1, 0);
  }
  const double kept = uneven_samples_ > 0 ? kEarlierWeight : 0;
  distance_ = kept * distance_ + distance;
  seconds_ = kept * seconds_ + interval;
  if (interval > 0) interval_ = interval;
  expiry_ = now + 1.5 * interval_ + kMaxJitterTicks * tick_seconds_;
}

double Speedometer::SpeedOf(const glm::dvec3& velocity, const Transform& transform) const {
  const glm::dvec3 facing = transform.rotation * (transform.scale * forward_);
  const double speed = glm::length(velocity) / glm::length(facing);
  // Going sideways suits neither direction of play, and counts as forward.
  const bool backward = glm::dot(velocity, facing) < -0.5 * speed * LengthSquared(facing);
  return backward ? -speed : speed;
}

}  // namespace orrery
