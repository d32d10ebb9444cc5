#pragma once

#include "sim/base/error.h"

namespace orrery::assets::gltf {

// The error for a file that breaks glTF's rules.
template <typename... Args>
absl::Status Invalid(const absl::FormatSpec<Args...>& format, const Args&... args) {
  return InvalidArgument("INVALID_MODEL", format, args...);
}

}  // namespace orrery::assets::gltf
