// Events follow from a controller's parameters, so none is lost or repeated however time is cut
// into spans. Collect up to the present before an edit, and ask for the next event after it.

#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <string_view>

#include "sim/anim/controller.h"
#include "sim/math/time.h"

namespace orrery {

// A clip length of 0.1F is a little over three ticks at 30 Hz. An event is due this much early, so
// that it falls in the tick that its author meant.
inline constexpr double kEarlySeconds = 1e-6;

// Its names point into the rig.
struct AnimationEvent {
  enum class Kind : uint8_t {
    kMarker,
    kClipEnd,  // Of a clip played once. A loop has no end.
  };

  Kind kind = Kind::kMarker;
  double time = 0;  // World time.
  double due = 0;   // The time that decides which span holds it: up to kEarlySeconds sooner.
  int layer = 0;
  std::string_view clip;
  std::string_view marker;  // Empty for kClipEnd.
};

// A span that holds more of one clip's markers than this raises only the first ones.
inline constexpr int kMaxMarkersPerSpan = 1024;

// Which events to collect.
struct EventSpan {
  // The world times (from, to].
  double from = 0;
  double to = 0;
  bool markers = true;  // Without them, there are only clip ends.
  int64_t max_markers = kMaxMarkersPerSpan;

  // A caller that can keep only the latest events has the others counted, which takes no time for
  // each: the markers that are due by `count_until`, and all but a clip's last `max_raised`.
  double count_until = -kNever;
  int64_t max_raised = INT64_MAX;
};

struct CollectedEvents {
  double next = kNever;  // When the first event after the span is due.
  uint64_t counted = 0;  // Those that were not raised.
};

// Calls `raise` for the events of the span: layer by layer, each in time order.
CollectedEvents CollectEvents(const Rig& rig, const Controller& controller, const EventSpan& span,
                              absl::FunctionRef<void(const AnimationEvent&)> raise);

// The world time of the first event later than `after`, or infinity.
double NextEventTime(const Rig& rig, const Controller& controller, double after,
                     bool markers = true);

}  // namespace orrery
