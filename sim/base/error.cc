#include "sim/base/error.h"

#include <absl/strings/cord.h>
#include <absl/strings/escaping.h>

#include "sim/base/text.h"

namespace orrery {
namespace {

constexpr char kReasonKey[] = "orrery/reason";
constexpr size_t kMaxQuotedBytes = 120;

}  // namespace

absl::Status MakeError(absl::StatusCode code, std::string_view reason, std::string_view message) {
  absl::Status status(code, ToAbsl(message));
  status.SetPayload(kReasonKey, absl::Cord(ToAbsl(reason)));
  return status;
}

std::string ReasonOf(const absl::Status& status) {
  const auto reason = status.GetPayload(kReasonKey);
  return reason ? std::string(*reason) : absl::StatusCodeToString(status.code());
}

absl::Status Within(std::string_view context, const absl::Status& status) {
  if (status.ok()) return status;
  return MakeError(status.code(), ReasonOf(status),
                   absl::StrFormat("%s: %s", context, status.message()));
}

std::string Quoted(std::string_view text) {
  const std::string shown = ValidUtf8(text.substr(0, kMaxQuotedBytes));
  return absl::StrFormat("\"%s%s\"", absl::Utf8SafeCEscape(shown),
                         text.size() > kMaxQuotedBytes ? "..." : "");
}

}  // namespace orrery
