#include "sim/math/ranges.h"

#include "sim/base/error.h"
#include "sim/base/number_text.h"

namespace orrery {
namespace {

constexpr double kShortest = 1e-12;

// What is already of unit length keeps its bits, so that a value read back and sent again is equal.
template <typename Vector>
Vector UnitLength(const Vector& vector) {
  const double length = glm::length(vector);
  return std::abs(length - 1) < 1e-15 ? vector : vector / length;
}

}  // namespace

absl::Status CheckRange(std::string_view field, double value, double low, double high) {
  if (value >= low && value <= high) return absl::OkStatus();
  return InvalidArgument("INVALID_NUMBER", "%s is %s; it must be from %s to %s", field,
                         NumberText(value), NumberText(low), NumberText(high));
}

absl::Status CheckPositive(std::string_view field, double value, double high) {
  if (value >= kShortest && value <= high) return absl::OkStatus();
  if (value > 0 && value < kShortest) return CheckRange(field, value, kShortest, high);
  return InvalidArgument("INVALID_NUMBER", "%s is %s; it must be above 0 and at most %s", field,
                         NumberText(value), NumberText(high));
}

absl::Status CheckVector(std::string_view field, const glm::dvec3& vector) {
  if (IsFinite(vector) && MaxComponent(glm::abs(vector)) <= kMaxMagnitude) return absl::OkStatus();
  return InvalidArgument("INVALID_NUMBER", "%s is (%s, %s, %s); each part must be from %g to %g",
                         field, NumberText(vector.x), NumberText(vector.y), NumberText(vector.z),
                         -kMaxMagnitude, kMaxMagnitude);
}

absl::StatusOr<glm::dvec3> Normalized(std::string_view field, const glm::dvec3& vector) {
  ORRERY_RETURN_IF_ERROR(CheckVector(field, vector));
  if (glm::length(vector) < kShortest) {
    return InvalidArgument("INVALID_NUMBER",
                           R"(%s is zero, or nearly; give a direction, such as {"y": 1})", field);
  }
  return UnitLength(vector);
}

absl::StatusOr<glm::dquat> Normalized(std::string_view field, const glm::dquat& rotation) {
  const double length = glm::length(rotation);
  if (length >= kShortest && length <= kMaxMagnitude) return UnitLength(rotation);
  return InvalidArgument(
      "INVALID_NUMBER", R"(%s is (%g, %g, %g, %g), which is no rotation; the identity is {"w": 1})",
      field, rotation.x, rotation.y, rotation.z, rotation.w);
}

}  // namespace orrery
