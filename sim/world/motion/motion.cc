#include "sim/world/motion/motion.h"

#include <algorithm>
#include <cmath>

#include "sim/base/error.h"
#include "sim/base/overloaded.h"
#include "sim/math/ranges.h"
#include "sim/math/time.h"

namespace orrery {
namespace {

double Wrapped(double value, double period) { return value - period * std::floor(value / period); }

double PhaseDegrees(const Oscillate& oscillate, double seconds) {
  return Wrapped(oscillate.phase_degrees + 360 * seconds / oscillate.period_seconds, 360);
}

double PhaseDegrees(const Spin& spin, double seconds) {
  return Wrapped(spin.phase_degrees + spin.degrees_per_second * seconds, 360);
}

void Move(const Oscillate& oscillate, double seconds, Transform& transform) {
  const double sine = std::sin(glm::radians(PhaseDegrees(oscillate, seconds)));
  transform.position += oscillate.axis * (oscillate.amplitude * sine);
}

void Move(const Spin& spin, double seconds, Transform& transform) {
  const glm::dvec3 pivot = transform.scale * *spin.pivot;
  const glm::dquat before = transform.rotation;
  transform.rotation *= glm::angleAxis(glm::radians(PhaseDegrees(spin, seconds)), spin.axis);
  transform.position += before * pivot - transform.rotation * pivot;
}

void Move(const Linear& linear, double seconds, Transform& transform) {
  transform.position += linear.velocity * seconds;
}

// The turn about +Y that takes +Z to a level direction. Half of its angle has the tangent
// x / (length + z), which is also (length - z) / x. This takes the form that does not cancel.
glm::dquat YawToward(double x, double z) {
  const double sum = std::sqrt(x * x + z * z) + std::abs(z);
  const glm::dvec2 half =
      glm::normalize(z >= 0 ? glm::dvec2(sum, x) : glm::dvec2(std::abs(x), std::copysign(sum, x)));
  return {half.x, 0, half.y, 0};
}

// The entity faces from where it was half a turn ago to where it will be half a turn from now.
glm::dquat UprightRotation(const Path& path, double seconds, const glm::dquat& own) {
  if (path.loop == LoopMode::kOnce && path.speed > 0) {
    seconds =
        std::min(seconds, std::max(path.route.length() - path.start_distance, 0.0) / path.speed);
  }
  const double half = path.turn_seconds / 2;
  const glm::dvec3 way = path.SpotAfter(seconds + half).position -
                         path.SpotAfter(std::max(seconds - half, 0.0)).position;
  if (way.x * way.x + way.z * way.z < 1e-18) return own;
  const glm::dquat facing = YawToward(way.x, way.z);
  if (seconds >= path.turn_seconds) return facing;
  return glm::normalize(glm::slerp(own, facing, seconds / path.turn_seconds));
}

void Move(const Path& path, double seconds, Transform& transform) {
  const Route::Spot spot = path.SpotAfter(seconds);
  transform.position += spot.position;
  if (!path.face_forward || path.route.length() == 0) return;
  transform.rotation = path.turn_seconds > 0 ? UprightRotation(path, seconds, transform.rotation)
                                             : Facing(spot.heading);
}

absl::Status Prepare(Oscillate& oscillate) {
  ORRERY_ASSIGN_OR_RETURN(oscillate.axis, Normalized("oscillate.axis", oscillate.axis));
  ORRERY_RETURN_IF_ERROR(CheckRange("oscillate.amplitude", oscillate.amplitude));
  ORRERY_RETURN_IF_ERROR(CheckPositive("oscillate.periodSeconds", oscillate.period_seconds));
  return CheckRange("oscillate.phaseDegrees", oscillate.phase_degrees);
}

absl::Status Prepare(Spin& spin) {
  ORRERY_ASSIGN_OR_RETURN(spin.axis, Normalized("spin.axis", spin.axis));
  ORRERY_RETURN_IF_ERROR(CheckRange("spin.degreesPerSecond", spin.degrees_per_second));
  ORRERY_RETURN_IF_ERROR(CheckVector("spin.pivot", *spin.pivot));
  return CheckRange("spin.phaseDegrees", spin.phase_degrees);
}

absl::Status Prepare(const Linear& linear) {
  return CheckVector("linear.velocity", linear.velocity);
}

absl::Status Prepare(const Path& path) {
  ORRERY_RETURN_IF_ERROR(CheckRange("path.speed", path.speed, 0));
  ORRERY_RETURN_IF_ERROR(CheckRange("path.turnSeconds", path.turn_seconds, 0));
  return CheckRange("path.startDistance", path.start_distance, 0);
}

}  // namespace

Path Path::Through(std::span<const glm::dvec3> points, double speed, LoopMode loop, bool smooth,
                   bool face_forward) {
  return {.route = Route(points, loop == LoopMode::kRepeat, smooth),
          .speed = speed,
          .loop = loop,
          .face_forward = face_forward};
}

Path::Progress Path::ProgressAfter(double seconds) const {
  const double length = route.length();
  const double distance = start_distance + speed * seconds;
  if (loop == LoopMode::kOnce || length == 0) return {0, std::min(distance, length)};
  const double round = loop == LoopMode::kPingPong ? 2 * length : length;
  const double earlier_rounds = round * std::floor(distance / round);
  return {earlier_rounds, distance - earlier_rounds};
}

Route::Spot Path::SpotAfter(double seconds) const {
  const double travelled = ProgressAfter(seconds).distance;
  if (travelled <= route.length()) return route.At(travelled);
  const Route::Spot spot = route.At(2 * route.length() - travelled);
  return {spot.position, -spot.heading};
}

void Motion::Apply(double time, Transform& transform) const {
  const double seconds = std::max(time - start_time, 0.0);
  std::visit([&](const auto& motion) { Move(motion, seconds, transform); }, kind);
}

double Motion::EndTime() const {
  const bool moves = std::visit(
      Overloaded{[](const Oscillate& oscillate) { return oscillate.amplitude != 0; },
                 [](const Spin& spin) { return spin.degrees_per_second != 0; },
                 [](const Linear& linear) { return linear.velocity != glm::dvec3(0); },
                 [](const Path& path) { return path.speed != 0 && path.route.length() > 0; }},
      kind);
  return moves ? ArrivalTime() : -kNever;
}

double Motion::ArrivalTime() const {
  const auto* path = std::get_if<Path>(&kind);
  if (path == nullptr || path->loop != LoopMode::kOnce || path->speed == 0) return kNever;
  return start_time + (path->route.length() - path->start_distance) / path->speed;
}

absl::StatusOr<Motion> Start(const NewMotion& motion, double now) {
  Motion started{motion.kind, motion.start_time.value_or(now)};
  if (motion.start_time) ORRERY_RETURN_IF_ERROR(CheckRange("startTime", *motion.start_time));
  ORRERY_RETURN_IF_ERROR(std::visit([](auto& kind) { return Prepare(kind); }, started.kind));
  return started;
}

bool CarryPhase(const Motion& previous, Motion& next) {
  const double seconds = std::max(next.start_time - previous.start_time, 0.0);
  return std::visit(Overloaded{[&](const Oscillate& from, Oscillate& to) {
                                 if (from.axis != to.axis) return false;
                                 to.phase_degrees = PhaseDegrees(from, seconds);
                                 return true;
                               },
                               [&](const Spin& from, Spin& to) {
                                 if (from.axis != to.axis || from.pivot != to.pivot) return false;
                                 to.phase_degrees = PhaseDegrees(from, seconds);
                                 return true;
                               },
                               [&](const Path& from, Path& to) {
                                 if (from.loop != to.loop || from.route != to.route) return false;
                                 to.start_distance = from.ProgressAfter(seconds).distance;
                                 return true;
                               },
                               [](const auto&, auto&) { return false; }},
                    previous.kind, next.kind);
}

}  // namespace orrery
