#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "orrery/v1/session.pb.h"

namespace orrery::server {

// What a client has asked its stream to carry.
struct ReplicationOptions {
  bool predicted() const { return encoding == v1::ENCODING_PREDICTED; }
  // The predicted encoding leaves markers out by default, so that a looping clip costs no bytes.
  bool WantsMarkers() const { return markers.value_or(!predicted()); }

  v1::Encoding encoding = v1::ENCODING_PLAIN;
  bool posed_joints = false;
  std::optional<bool> markers;
  bool partial_changes = false;
  bool quiet_ticks = false;
  bool extended_controllers = false;
  bool numbered_events = true;  // The numbers in a replay's log are not the world's.
};

// What one update may hold. It can pass `bytes` by one entity's news, and by `left` and `events`.
struct UpdateLimits {
  size_t bytes = SIZE_MAX;
  size_t descriptions = SIZE_MAX;  // Entities that enter or change, which take the most time.
  bool rings = true;               // Whether the view's rings hold moves back.
};

}  // namespace orrery::server
