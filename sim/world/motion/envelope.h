// Bounds on where moving things can be. They are worked out from the parameters of the motions, so
// that an entity can be indexed once and then left alone until someone looks at it.

#pragma once

#include <cstdint>
#include <optional>

#include "sim/math/shapes.h"
#include "sim/math/time.h"
#include "sim/world/motion/placement.h"

namespace orrery {

// World times, both ends included. As constructed, it is all time.
struct TimeSpan {
  double from = -kNever;
  double to = kNever;
};

// Between two times, something moves at most `speed` times the seconds between them, plus `sway`.
struct Drift {
  double speed = 0;
  double sway = 0;
};

// Where a point or a sphere stays during a span of time. Outside the span, it leaves `sphere` no
// faster than the drift's speed. The drift holds between a time in the span and any other.
struct Envelope {
  Sphere sphere;  // Its radius is infinite if there is no bound.
  Drift drift;
};

// The same for a transform, as the space that it carries.
class TransformEnvelope {
 public:
  explicit TransformEnvelope(const Transform& constant);
  TransformEnvelope(const Placement& placement, const TimeSpan& span);

  // Of a socket that stays within `reach` of its model's origin, and turns in any way.
  static TransformEnvelope OfSocket(double reach);

  // As for transforms: `child`, carried by this.
  TransformEnvelope operator*(const TransformEnvelope& child) const;
  // A model's bounds, carried by this. The result allows for rounding.
  Envelope operator*(const Sphere& bounds) const;

  double max_scale() const { return max_scale_; }

 private:
  // A walker's bounds are centred above its feet, so they hardly move as it turns. Telling turns
  // about Y from the others keeps its envelope tight.
  enum class Turning : uint8_t { kNone, kAboutY, kAny };

  void Add(const Glide& glide, const Placement& placement, const TimeSpan& span);
  void Add(const Oscillate& oscillate, const Motion& motion, const TimeSpan& span);
  void Add(const Spin& spin, const Motion& motion, const TimeSpan& span);
  void Add(const Linear& linear, const Motion& motion, const TimeSpan& span);
  void Add(const Path& path, const Motion& motion, const TimeSpan& span);
  void AddOffset(const Envelope& offset);

  bool IsUpright() const;
  Envelope Carry(const Envelope& point) const;

  Envelope origin_;
  Turning turning_ = Turning::kNone;
  glm::dquat rotation_;              // If it does not turn.
  std::optional<glm::dvec3> scale_;  // If that is constant.
  double max_scale_;
};

}  // namespace orrery
