// Events follow from a controller's parameters, so none is lost or repeated however time is cut
// into spans. Collect up to the present before an edit, and ask for the next event after it.

#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <string_view>

#include "sim/anim/controller.h"

namespace orrery {

// Its names point into the rig.
struct AnimationEvent {
  enum class Kind : uint8_t {
    kMarker,
    kClipEnd,  // Of a clip played once. A loop has no end.
  };

  Kind kind = Kind::kMarker;
  double time = 0;  // World time.
  int layer = 0;
  std::string_view clip;
  std::string_view marker;  // Empty for kClipEnd.
};

// A span that holds more of one clip's markers than this raises only the first ones.
inline constexpr int kMaxMarkersPerSpan = 1024;

// Calls `raise` for each event in the world times (from, to]: layer by layer, each in time order.
// Returns NextEventTime after `to`.
double CollectEvents(const Rig& rig, const Controller& controller, double from, double to,
                     absl::FunctionRef<void(const AnimationEvent&)> raise);

// The world time of the first event later than `after`, or infinity.
double NextEventTime(const Rig& rig, const Controller& controller, double after);

}  // namespace orrery
