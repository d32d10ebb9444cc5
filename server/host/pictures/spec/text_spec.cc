#include "server/host/pictures/spec/text_spec.h"

#include <absl/strings/str_format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "sim/base/error.h"
#include "sim/math/ranges.h"
#include "sim/world/entities/label.h"

namespace orrery::server {
namespace {

constexpr double kLinesInFrame = 45;
constexpr double kSmallestUsualSize = 12;

// As 0:01:05.250.
std::string ClockText(double seconds) {
  const int64_t milliseconds = std::llround(std::abs(seconds) * 1000);
  return absl::StrFormat("%s%d:%02d:%02d.%03d", seconds < 0 && milliseconds > 0 ? "-" : "",
                         milliseconds / 3'600'000, milliseconds / 60'000 % 60,
                         milliseconds / 1000 % 60, milliseconds % 1000);
}

}  // namespace

absl::Status TextSpec::Validate() const {
  if (caption.size() > kMaxLabelBytes) {
    return InvalidArgument("TEXT_TOO_LONG", "caption takes %d bytes, over the limit of %d",
                           caption.size(), kMaxLabelBytes);
  }
  return size ? CheckRange("text_size", *size, render::kMinTextSize, render::kMaxTextSize)
              : absl::OkStatus();
}

render::TextOverlay TextSpec::OverlayAt(double time, int height) const {
  const double usual =
      std::clamp<double>(height / kLinesInFrame, kSmallestUsualSize, render::kMaxTextSize);
  return {.caption = caption,
          .timestamp = timestamp ? ClockText(time) : "",
          .size = static_cast<float>(size.value_or(usual))};
}

}  // namespace orrery::server
