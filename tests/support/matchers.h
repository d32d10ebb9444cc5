#pragma once

#include <gmock/gmock.h>

#include <ostream>

#include "sim/base/error.h"
#include "sim/math/vectors.h"

namespace glm {

template <length_t N, typename T>
void PrintTo(const vec<N, T>& vector, std::ostream* out) {
  for (length_t i = 0; i < N; ++i)
    *out << (i == 0 ? "(" : ", ") << testing::PrintToString(vector[i]);
  *out << ")";
}

template <typename T>
void PrintTo(const qua<T>& rotation, std::ostream* out) {
  PrintTo(vec<4, T>(rotation.x, rotation.y, rotation.z, rotation.w), out);
}

}  // namespace glm

namespace orrery {

inline absl::Status StatusOf(const absl::Status& status) { return status; }

template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// A Status or StatusOr that failed for `reason`, with `text` somewhere in its message.
MATCHER_P2(FailsWith, reason, text, "") {
  const absl::Status status = StatusOf(arg);
  *result_listener << "which is " << ReasonOf(status) << ": " << status.message();
  return ReasonOf(status) == reason && status.message().find(text) != absl::string_view::npos;
}

// A vector within `distance` of `point`.
MATCHER_P2(IsNear, point, distance, "") {
  return glm::distance(glm::dvec3(arg), glm::dvec3(point)) <= distance;
}

// A quaternion within `degrees` of `rotation`, whichever its sign.
MATCHER_P2(TurnsLike, rotation, degrees, "") {
  const glm::dquat between = glm::conjugate(glm::dquat(rotation)) * glm::dquat(arg);
  const double sine = glm::length(glm::dvec3(between.x, between.y, between.z));
  return glm::degrees(2 * std::atan2(sine, std::abs(between.w))) <= degrees;
}

}  // namespace orrery

#define EXPECT_OK(expression) EXPECT_EQ(::orrery::StatusOf(expression), absl::OkStatus())
#define ASSERT_OK(expression) ASSERT_EQ(::orrery::StatusOf(expression), absl::OkStatus())

// ASSERT_OK_AND_ASSIGN(const Model model, Load(path));
#define ASSERT_OK_AND_ASSIGN(target, expression) \
  ASSERT_OK_AND_ASSIGN_AS(ORRERY_JOIN(orrery_result_, __LINE__), target, expression)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define ASSERT_OK_AND_ASSIGN_AS(result, target, expression) \
  auto result = (expression);                               \
  ASSERT_OK(result);                                        \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
