// Geometry to and from its messages. A conversion that returns a plain value checks nothing.

#pragma once

#include <absl/status/statusor.h>

#include "orrery/v1/geometry.pb.h"
#include "sim/math/color.h"
#include "sim/math/region.h"
#include "sim/math/transform.h"

namespace orrery::wire {

void ToProto(const glm::dvec3& vector, v1::Vec3* out);
void ToProto(const glm::dquat& rotation, v1::Quat* out);
void ToProto(const Transform& transform, v1::Transform* out);
void ToProto(const Color& color, v1::Color* out);
void ToProto(const Sphere& sphere, v1::Sphere* out);
void ToProto(const Box& box, v1::Box* out);  // An empty box becomes a point at the origin.

glm::dvec3 FromProto(const v1::Vec3& vector);
glm::dquat FromProto(const v1::Quat& rotation);
Transform FromProto(const v1::Transform& transform);  // Absent parts are the identity's.
Color FromProto(const v1::Color& color);
Sphere FromProto(const v1::Sphere& sphere);
Box FromProto(const v1::Box& box);

// Errors name fields from the shape down, as in "sphere.radius".
absl::StatusOr<Region> FromProto(const v1::Region& region);

}  // namespace orrery::wire
