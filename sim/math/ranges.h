// Checks on numbers that come from outside. Each refuses NaN and infinity, with the reason
// INVALID_NUMBER and a message that names `field`.

#pragma once

#include <absl/status/statusor.h>

#include <string_view>

#include "sim/math/vectors.h"

namespace orrery {

// The largest coordinate, length or time that a request may hold. Products of a few stay finite.
inline constexpr double kMaxMagnitude = 1e9;

absl::Status CheckRange(std::string_view field, double value, double low = -kMaxMagnitude,
                        double high = kMaxMagnitude);

// Above zero.
absl::Status CheckPositive(std::string_view field, double value, double high = kMaxMagnitude);

absl::Status CheckVector(std::string_view field, const glm::dvec3& vector);

// Unit length, or an error if there is no direction to keep.
absl::StatusOr<glm::dvec3> Normalized(std::string_view field, const glm::dvec3& vector);
absl::StatusOr<glm::dquat> Normalized(std::string_view field, const glm::dquat& rotation);

}  // namespace orrery
