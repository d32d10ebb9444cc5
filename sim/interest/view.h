#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/math/region.h"
#include "sim/world/entities/entity.h"

namespace orrery {

// From `distance` outwards, an entity is updated at most so often in a second of world time.
struct Ring {
  double distance = 0;
  double rate_hz = 1;
};

// What a client asks to see. session.proto describes each field.
struct View {
  double Margin() const { return margin.value_or(SizeOf(region) / 10); }

  Region region;
  std::string follow;  // Empty: nothing.
  bool turn = false;
  std::optional<double> margin;
  uint32_t nearest = 0;  // 0: all.
  TagFilter tags;
  std::vector<std::string> include;
  std::vector<Ring> rings;            // Nearest first.
  uint32_t max_bytes_per_second = 0;  // 0: no limit.
};

// Checks all but the region.
absl::Status Validate(const View& view);

}  // namespace orrery
