#include "sim/math/color.h"

#include "sim/base/error.h"
#include "sim/base/number_text.h"

namespace orrery {

absl::Status CheckColor(std::string_view field, const Color& color) {
  for (const float part : {color.r, color.g, color.b, color.a}) {
    if (part >= 0 && part <= 1) continue;
    return InvalidArgument(
        "INVALID_NUMBER", "%s is (%s, %s, %s, %s); each part must be from 0 to 1", field,
        NumberText(color.r), NumberText(color.g), NumberText(color.b), NumberText(color.a));
  }
  return absl::OkStatus();
}

}  // namespace orrery
