#include "sim/math/color.h"

#include "sim/base/error.h"

namespace orrery {

absl::Status CheckColor(std::string_view field, const Color& color) {
  for (const float part : {color.r, color.g, color.b, color.a}) {
    if (part >= 0 && part <= 1) continue;
    return InvalidArgument("INVALID_NUMBER",
                           "%s is (%g, %g, %g, %g); each part must be from 0 to 1", field, color.r,
                           color.g, color.b, color.a);
  }
  return absl::OkStatus();
}

}  // namespace orrery
