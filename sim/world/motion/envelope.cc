#include "sim/world/motion/envelope.h"

#include <algorithm>
#include <numbers>

namespace orrery {
namespace {

// Far above what rounding does to a position: in metres, in seconds, and as a share of its size.
constexpr double kAbsoluteSlack = 1e-6;
constexpr double kRelativeSlack = 1e-11;

bool IsYaw(const glm::dquat& rotation) {
  return std::abs(rotation.x) + std::abs(rotation.z) < 1e-13;
}

double LargestFactor(const glm::dvec3& scale) { return MaxComponent(glm::abs(scale)); }

Sphere SphereBetween(const glm::dvec3& a, const glm::dvec3& b) {
  return {(a + b) * 0.5, glm::distance(a, b) / 2};
}

// An offset that is anywhere within `radius` at any time.
Envelope Swaying(double radius) { return {{.radius = radius}, {.sway = 2 * radius}}; }

}  // namespace

TransformEnvelope::TransformEnvelope(const Transform& constant)
    : origin_{{constant.position}},
      rotation_(constant.rotation),
      scale_(constant.scale),
      max_scale_(LargestFactor(constant.scale)) {}

TransformEnvelope::TransformEnvelope(const Placement& placement, const TimeSpan& span)
    : TransformEnvelope(placement.transform) {
  if (placement.glide) Add(*placement.glide, placement, span);
  for (const Motion& motion : placement.motions) {
    std::visit([&](const auto& kind) { Add(kind, motion, span); }, motion.kind);
  }
}

TransformEnvelope TransformEnvelope::OfSocket(double reach) {
  TransformEnvelope socket{Transform()};
  socket.origin_ = Swaying(reach);
  socket.turning_ = Turning::kAny;
  return socket;
}

void TransformEnvelope::Add(const Glide& glide, const Placement& placement, const TimeSpan& span) {
  const Transform& to = placement.transform;
  if (glide.position.seconds > 0) {
    const auto position_at = [&](double time) {
      return glm::mix(glide.from.position, to.position, glide.position.ProgressAt(time));
    };
    origin_ = {SphereBetween(position_at(span.from), position_at(span.to)),
               {glm::distance(glide.from.position, to.position) / glide.position.seconds}};
  }
  if (glide.rotation.seconds > 0 && glide.from.rotation != to.rotation) {
    turning_ = IsYaw(glide.from.rotation) && IsYaw(to.rotation) ? Turning::kAboutY : Turning::kAny;
  }
  if (glide.scale.seconds > 0 && glide.from.scale != to.scale) {
    scale_.reset();
    max_scale_ = std::max(max_scale_, LargestFactor(glide.from.scale));
  }
}

void TransformEnvelope::Add(const Oscillate& oscillate, const Motion& /*motion*/,
                            const TimeSpan& /*span*/) {
  const double amplitude = std::abs(oscillate.amplitude);
  const double speed = 2 * std::numbers::pi * amplitude / oscillate.period_seconds;
  // Either bound holds. This takes the one that is smaller after a quarter of a second.
  AddOffset(speed < 8 * amplitude ? Envelope{{.radius = amplitude}, {speed}} : Swaying(amplitude));
}

void TransformEnvelope::Add(const Spin& spin, const Motion& /*motion*/, const TimeSpan& /*span*/) {
  if (turning_ == Turning::kNone && scale_) {
    // The origin circles the pivot.
    const glm::dvec3 pivot = *scale_ * *spin.pivot;
    const double radius = glm::length(pivot);
    AddOffset(
        {{rotation_ * pivot, radius}, {radius * glm::radians(std::abs(spin.degrees_per_second))}});
  } else {
    AddOffset(Swaying(2 * max_scale_ * glm::length(*spin.pivot)));
  }
  turning_ = IsUpright() && spin.axis.x == 0 && spin.axis.z == 0 ? Turning::kAboutY : Turning::kAny;
}

void TransformEnvelope::Add(const Linear& linear, const Motion& motion, const TimeSpan& span) {
  const double speed = glm::length(linear.velocity);
  if (speed == 0) return;
  if (span.to == kNever) return AddOffset({{.radius = kNever}, {speed}});
  const auto offset_at = [&](double time) {
    return linear.velocity * std::max(time - motion.start_time, 0.0);
  };
  AddOffset({SphereBetween(offset_at(span.from), offset_at(span.to)), {speed}});
}

void TransformEnvelope::Add(const Path& path, const Motion& motion, const TimeSpan& span) {
  const double speed = path.route.length() > 0 ? path.speed * path.route.max_pace() : 0;
  if (span.to == kNever) {
    AddOffset({path.route.Hull(), {speed}});
  } else {
    const double half = (span.to - span.from) / 2;
    Transform middle;
    motion.Apply(span.from + half, middle);
    AddOffset({{middle.position, speed * half}, {speed}});
  }
  if (path.face_forward && path.route.length() > 0) {
    const bool upright = path.turn_seconds > 0 ? IsUpright() : path.route.level();
    turning_ = upright ? Turning::kAboutY : Turning::kAny;
  }
}

void TransformEnvelope::AddOffset(const Envelope& offset) {
  origin_.sphere.center += offset.sphere.center;
  origin_.sphere.radius += offset.sphere.radius;
  origin_.drift.speed += offset.drift.speed;
  origin_.drift.sway += offset.drift.sway;
}

bool TransformEnvelope::IsUpright() const {
  return turning_ == Turning::kAboutY || (turning_ == Turning::kNone && IsYaw(rotation_));
}

// Where a point goes that moves in the carried space.
Envelope TransformEnvelope::Carry(const Envelope& point) const {
  const glm::dvec3& center = point.sphere.center;
  Envelope offset{{.radius = max_scale_ * point.sphere.radius},
                  {max_scale_ * point.drift.speed, max_scale_ * point.drift.sway}};
  if (scale_ && turning_ == Turning::kNone) {
    offset.sphere.center = rotation_ * (*scale_ * center);
  } else {
    // A turn can take the point anywhere at its distance from the axis. That distance grows no
    // faster than the point moves, so the speed stays.
    const bool about_y = scale_ && turning_ == Turning::kAboutY;
    if (about_y) offset.sphere.center.y = scale_->y * center.y;
    offset.sphere.radius +=
        max_scale_ * (about_y ? std::hypot(center.x, center.z) : glm::length(center));
    offset.drift.sway = 2 * offset.sphere.radius;
  }
  TransformEnvelope carried = *this;
  carried.AddOffset(offset);
  return carried.origin_;
}

TransformEnvelope TransformEnvelope::operator*(const TransformEnvelope& child) const {
  TransformEnvelope product = *this;
  product.origin_ = Carry(child.origin_);
  product.rotation_ = rotation_ * child.rotation_;
  if (turning_ != Turning::kNone || child.turning_ != Turning::kNone) {
    product.turning_ = IsUpright() && child.IsUpright() ? Turning::kAboutY : Turning::kAny;
  }
  product.scale_ = scale_ && child.scale_ ? std::optional(*scale_ * *child.scale_) : std::nullopt;
  product.max_scale_ = max_scale_ * child.max_scale_;
  return product;
}

Envelope TransformEnvelope::operator*(const Sphere& bounds) const {
  Envelope envelope = Carry({{bounds.center}});
  const double radius = max_scale_ * bounds.radius;
  if (!scale_) envelope.drift.sway += radius;
  envelope.sphere.radius += radius;
  const double size = MaxComponent(glm::abs(envelope.sphere.center)) +
                      max_scale_ * glm::length(bounds.center) + radius + envelope.drift.sway;
  const double slack = kAbsoluteSlack * (1 + envelope.drift.speed) + kRelativeSlack * size;
  envelope.sphere.radius += slack;
  envelope.drift.sway += 2 * slack;
  return envelope;
}

}  // namespace orrery
