#include "proto/wire/world/motion.h"

#include "proto/wire/animation/loop.h"
#include "proto/wire/geometry/geometry.h"
#include "sim/base/error.h"
#include "sim/math/ranges.h"

namespace orrery::wire {
namespace {

absl::StatusOr<Motion::Kind> PathFrom(const v1::Motion::Path& message) {
  if (message.points().empty()) return InvalidArgument("INVALID_MOTION", "path.points is required");
  std::vector<glm::dvec3> points;
  points.reserve(message.points().size());
  for (const v1::Vec3& point : message.points()) {
    ORRERY_RETURN_IF_ERROR(CheckVector("path.points", points.emplace_back(FromProto(point))));
  }
  if (!v1::Loop_IsValid(message.loop())) {
    return InvalidArgument("INVALID_MOTION", "path.loop is %d, which is no Loop", message.loop());
  }
  Path path = Path::Through(points, message.has_speed() ? message.speed() : 1,
                            FromProto(message.loop()), message.smooth(), message.face_forward());
  path.start_distance = message.start_distance();
  path.turn_seconds = message.turn_seconds();
  return path;
}

absl::StatusOr<Motion::Kind> KindOf(const v1::Motion& motion) {
  switch (motion.kind_case()) {
    case v1::Motion::kOscillate:
      return Oscillate{FromProto(motion.oscillate().axis()), motion.oscillate().amplitude(),
                       motion.oscillate().period_seconds(), motion.oscillate().phase_degrees()};
    case v1::Motion::kSpin:
      return Spin{FromProto(motion.spin().axis()), motion.spin().degrees_per_second(),
                  FromProto(motion.spin().pivot()), motion.spin().phase_degrees()};
    case v1::Motion::kLinear:
      return Linear{FromProto(motion.linear().velocity())};
    case v1::Motion::kPath:
      return PathFrom(motion.path());
    case v1::Motion::KIND_NOT_SET:
      break;
  }
  return InvalidArgument("INVALID_MOTION", "give one of oscillate, spin, linear and path");
}

void Write(const Oscillate& oscillate, v1::Motion* motion) {
  v1::Motion::Oscillate* const out = motion->mutable_oscillate();
  ToProto(oscillate.axis, out->mutable_axis());
  out->set_amplitude(oscillate.amplitude);
  out->set_period_seconds(oscillate.period_seconds);
  out->set_phase_degrees(oscillate.phase_degrees);
}

void Write(const Spin& spin, v1::Motion* motion) {
  v1::Motion::Spin* const out = motion->mutable_spin();
  ToProto(spin.axis, out->mutable_axis());
  out->set_degrees_per_second(spin.degrees_per_second);
  ToProto(*spin.pivot, out->mutable_pivot());
  out->set_phase_degrees(spin.phase_degrees);
}

void Write(const Linear& linear, v1::Motion* motion) {
  ToProto(linear.velocity, motion->mutable_linear()->mutable_velocity());
}

void Write(const Path& path, v1::Motion* motion) {
  v1::Motion::Path* const out = motion->mutable_path();
  for (size_t i = 0; i < path.route.size(); ++i) ToProto(path.route.point(i), out->add_points());
  out->set_speed(path.speed);
  out->set_loop(ToProto(path.loop));
  out->set_smooth(path.route.smooth());
  out->set_face_forward(path.face_forward);
  out->set_start_distance(path.start_distance);
  out->set_turn_seconds(path.turn_seconds);
}

}  // namespace

absl::StatusOr<std::vector<NewMotion>> FromProto(
    const google::protobuf::RepeatedPtrField<v1::Motion>& motions) {
  std::vector<NewMotion> result;
  for (const v1::Motion& motion : motions) {
    absl::StatusOr<Motion::Kind> kind = KindOf(motion);
    if (!kind.ok()) return Within(absl::StrFormat("motions[%d]", result.size()), kind.status());
    result.push_back({*std::move(kind)});
    if (motion.has_start_time()) result.back().start_time = motion.start_time();
  }
  return result;
}

void ToProto(const Motion& motion, v1::Motion* out) {
  std::visit([&](const auto& kind) { Write(kind, out); }, motion.kind);
  out->set_start_time(motion.start_time);
}

}  // namespace orrery::wire
