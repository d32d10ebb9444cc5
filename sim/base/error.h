// Errors are canonical status codes with a stable `reason` for programs, such as ENTITY_NOT_FOUND,
// and a short message for people that names the field, the cause and the way out.

#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <absl/strings/str_format.h>

#include <string>
#include <string_view>
#include <utility>

namespace orrery {

absl::Status MakeError(absl::StatusCode code, std::string_view reason, std::string_view message);

// The reason that `status` was made with, or else the name of its code.
std::string ReasonOf(const absl::Status& status);

// `status` with "context: " before its message. An OK status stays OK.
absl::Status Within(std::string_view context, const absl::Status& status);

// A user's text, fit for a message or a log line: quoted, escaped, valid UTF-8 and short.
std::string Quoted(std::string_view text);

// Makes errors of one code: NotFound("MODEL_NOT_FOUND", "there is no model %s", Quoted(name)).
struct ErrorMaker {
  template <typename... Args>
  absl::Status operator()(std::string_view reason, const absl::FormatSpec<Args...>& format,
                          const Args&... args) const {
    return MakeError(code, reason, absl::StrFormat(format, args...));
  }

  absl::StatusCode code;
};

inline constexpr ErrorMaker AlreadyExists{absl::StatusCode::kAlreadyExists};
inline constexpr ErrorMaker Cancelled{absl::StatusCode::kCancelled};
inline constexpr ErrorMaker DataLoss{absl::StatusCode::kDataLoss};
inline constexpr ErrorMaker DeadlineExceeded{absl::StatusCode::kDeadlineExceeded};
inline constexpr ErrorMaker FailedPrecondition{absl::StatusCode::kFailedPrecondition};
inline constexpr ErrorMaker Internal{absl::StatusCode::kInternal};
inline constexpr ErrorMaker InvalidArgument{absl::StatusCode::kInvalidArgument};
inline constexpr ErrorMaker NotFound{absl::StatusCode::kNotFound};
inline constexpr ErrorMaker OutOfRange{absl::StatusCode::kOutOfRange};
inline constexpr ErrorMaker PermissionDenied{absl::StatusCode::kPermissionDenied};
inline constexpr ErrorMaker ResourceExhausted{absl::StatusCode::kResourceExhausted};
inline constexpr ErrorMaker Unauthenticated{absl::StatusCode::kUnauthenticated};
inline constexpr ErrorMaker Unavailable{absl::StatusCode::kUnavailable};

}  // namespace orrery

#define ORRERY_RETURN_IF_ERROR(expression)                                \
  do {                                                                    \
    if (absl::Status orrery_status = (expression); !orrery_status.ok()) { \
      return orrery_status;                                               \
    }                                                                     \
  } while (false)

// ORRERY_ASSIGN_OR_RETURN(const Model model, Load(path));
#define ORRERY_ASSIGN_OR_RETURN(target, expression) \
  ORRERY_ASSIGN_OR_RETURN_AS(ORRERY_JOIN(orrery_result_, __LINE__), target, expression)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define ORRERY_ASSIGN_OR_RETURN_AS(result, target, expression) \
  auto result = (expression);                                  \
  if (!result.ok()) return std::move(result).status();         \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define ORRERY_JOIN(a, b) ORRERY_JOIN_EXPANDED(a, b)
#define ORRERY_JOIN_EXPANDED(a, b) a##b
