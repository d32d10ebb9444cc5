#pragma once

#include <absl/status/status.h>

#include <cstddef>
#include <string>

#include "sim/math/color.h"

namespace orrery {

struct Entity;

inline constexpr size_t kMaxLabelBytes = 512;

// Text that is shown over an entity. entity.proto describes each member.
struct Label {
  bool empty() const { return !name && text.empty() && attribute.empty(); }

  absl::Status Validate() const;

  bool operator==(const Label&) const = default;

  bool name = false;
  std::string text;
  std::string attribute;
  Color color;
  Color background{0, 0, 0, 0.625F};
  float scale = 1;
  glm::dvec3 offset{0};
  double max_distance = 0;
};

// The lines that an entity's label shows now, with a line break between each two. An attribute's
// value is cut short after kMaxLabelBytes.
std::string LabelTextOf(const Entity& entity);

}  // namespace orrery
