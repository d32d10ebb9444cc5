#include "proto/wire/geometry/geometry.h"

#include "sim/base/error.h"
#include "sim/math/ranges.h"

namespace orrery::wire {
namespace {

absl::StatusOr<Region> Checked(const Sphere& sphere) {
  ORRERY_RETURN_IF_ERROR(CheckVector("sphere.center", sphere.center));
  ORRERY_RETURN_IF_ERROR(CheckRange("sphere.radius", sphere.radius, 0));
  return sphere;
}

absl::StatusOr<Region> Checked(const Box& box) {
  ORRERY_RETURN_IF_ERROR(CheckVector("box.min", box.min));
  ORRERY_RETURN_IF_ERROR(CheckVector("box.max", box.max));
  if (glm::min(box.min, box.max) != box.min) {
    return InvalidArgument("INVALID_REGION", "box.min must not be above box.max on any axis");
  }
  return box;
}

absl::StatusOr<Region> Checked(const v1::Frustum& frustum) {
  const glm::dvec3 eye = FromProto(frustum.eye());
  const glm::dvec3 target = FromProto(frustum.target());
  const glm::dvec3 up = frustum.has_up() ? FromProto(frustum.up()) : glm::dvec3(0, 1, 0);
  const double fov_degrees = frustum.has_fov_degrees() ? frustum.fov_degrees() : 60;
  const double aspect = frustum.has_aspect() ? frustum.aspect() : 16.0 / 9;

  ORRERY_RETURN_IF_ERROR(CheckVector("frustum.eye", eye));
  ORRERY_RETURN_IF_ERROR(CheckVector("frustum.target", target));
  ORRERY_RETURN_IF_ERROR(Normalized("frustum.target less frustum.eye", target - eye).status());
  ORRERY_RETURN_IF_ERROR(Normalized("frustum.up", up).status());
  ORRERY_RETURN_IF_ERROR(CheckPositive("frustum.fovDegrees", fov_degrees, 179));
  ORRERY_RETURN_IF_ERROR(CheckPositive("frustum.aspect", aspect, 1000));
  ORRERY_RETURN_IF_ERROR(CheckPositive("frustum.far", frustum.far()));
  ORRERY_RETURN_IF_ERROR(CheckRange("frustum.near", frustum.near(), 0, frustum.far()));
  return Frustum::Perspective(eye, Facing(target - eye, up), fov_degrees, aspect, frustum.near(),
                              frustum.far());
}

}  // namespace

void ToProto(const glm::dvec3& vector, v1::Vec3* out) {
  out->set_x(vector.x);
  out->set_y(vector.y);
  out->set_z(vector.z);
}

void ToProto(const glm::dquat& rotation, v1::Quat* out) {
  out->set_x(rotation.x);
  out->set_y(rotation.y);
  out->set_z(rotation.z);
  out->set_w(rotation.w);
}

void ToProto(const Transform& transform, v1::Transform* out) {
  ToProto(transform.position, out->mutable_position());
  ToProto(transform.rotation, out->mutable_rotation());
  ToProto(transform.scale, out->mutable_scale());
}

void ToProto(const Color& color, v1::Color* out) {
  out->set_r(color.r);
  out->set_g(color.g);
  out->set_b(color.b);
  out->set_a(color.a);
}

void ToProto(const Sphere& sphere, v1::Sphere* out) {
  ToProto(sphere.center, out->mutable_center());
  out->set_radius(sphere.radius);
}

void ToProto(const Box& box, v1::Box* out) {
  ToProto(box.empty() ? glm::dvec3(0) : box.min, out->mutable_min());
  ToProto(box.empty() ? glm::dvec3(0) : box.max, out->mutable_max());
}

glm::dvec3 FromProto(const v1::Vec3& vector) { return {vector.x(), vector.y(), vector.z()}; }

glm::dquat FromProto(const v1::Quat& rotation) {
  return {rotation.w(), rotation.x(), rotation.y(), rotation.z()};
}

Transform FromProto(const v1::Transform& transform) {
  Transform result{.position = FromProto(transform.position())};
  if (transform.has_rotation()) result.rotation = FromProto(transform.rotation());
  if (transform.has_scale()) result.scale = FromProto(transform.scale());
  return result;
}

Color FromProto(const v1::Color& color) {
  return {color.r(), color.g(), color.b(), color.has_a() ? color.a() : 1};
}

Sphere FromProto(const v1::Sphere& sphere) { return {FromProto(sphere.center()), sphere.radius()}; }

Box FromProto(const v1::Box& box) { return {FromProto(box.min()), FromProto(box.max())}; }

absl::StatusOr<Region> FromProto(const v1::Region& region) {
  switch (region.shape_case()) {
    case v1::Region::kSphere:
      return Checked(FromProto(region.sphere()));
    case v1::Region::kBox:
      return Checked(FromProto(region.box()));
    case v1::Region::kFrustum:
      return Checked(region.frustum());
    case v1::Region::SHAPE_NOT_SET:
      break;
  }
  return InvalidArgument("INVALID_REGION", "give a sphere, a box or a frustum");
}

}  // namespace orrery::wire
