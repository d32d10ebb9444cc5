#include "sim/base/names.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "sim/base/error.h"

namespace orrery {

absl::Status CheckUrlSafeName(std::string_view field, std::string_view name) {
  constexpr size_t kMaxLength = 128;
  const auto is_safe = [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.' || c == '~';
  };
  if (name.empty()) return InvalidArgument("INVALID_NAME", "%s is required", field);
  if (name.size() > kMaxLength || name.front() == '.' || !std::ranges::all_of(name, is_safe)) {
    return InvalidArgument("INVALID_NAME",
                           "%s %s is not URL-safe: use up to %d letters, digits and - _ . ~, with "
                           "no dot first",
                           field, Quoted(name), kMaxLength);
  }
  return absl::OkStatus();
}

}  // namespace orrery
