#include "sim/world/entities/label.h"

#include <absl/strings/str_format.h>

#include <algorithm>
#include <cmath>
#include <string_view>
#include <variant>

#include "sim/base/error.h"
#include "sim/math/ranges.h"
#include "sim/world/entities/entity.h"

namespace orrery {
namespace {

// It is cut between two characters.
std::string Shortened(const std::string& text) {
  if (text.size() <= kMaxLabelBytes) return text;
  size_t end = kMaxLabelBytes;
  while (end > 0 && (text[end] & 0xc0) == 0x80) --end;
  return text.substr(0, end) + "…";
}

// A number is rounded to six digits, but keeps all those before its point.
std::string ShownValue(const Attribute::Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return Shortened(*text);
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  const double number = std::get<double>(value) + 0.0;  // The sum is never -0.
  const bool whole = std::abs(number) >= 1e5 && std::abs(number) < 1e21;
  return whole ? absl::StrFormat("%.0f", number) : absl::StrFormat("%g", number);
}

}  // namespace

absl::Status Label::Validate() const {
  if (text.size() > kMaxLabelBytes) {
    return InvalidArgument("TEXT_TOO_LONG", "label.text takes %d bytes, over the limit of %d",
                           text.size(), kMaxLabelBytes);
  }
  ORRERY_RETURN_IF_ERROR(CheckColor("label.color", color));
  ORRERY_RETURN_IF_ERROR(CheckColor("label.background", background));
  ORRERY_RETURN_IF_ERROR(CheckRange("label.scale", scale, 0.5, 4));
  ORRERY_RETURN_IF_ERROR(CheckVector("label.offset", offset));
  ORRERY_RETURN_IF_ERROR(CheckRange("label.maxDistance", max_distance, 0));
  if (!empty() || *this == Label()) return absl::OkStatus();
  return InvalidArgument("EMPTY_LABEL",
                         "label has nothing to show; give its name, text or attribute too, since "
                         "it replaces the whole label");
}

std::string LabelTextOf(const Entity& entity) {
  const Label& label = *entity.traits->label;
  std::string lines;
  const auto add = [&](std::string_view line) {
    if (!line.empty()) lines.append(lines.empty() ? "" : "\n").append(line);
  };
  if (label.name) add(entity.name);
  add(label.text);
  const std::vector<Attribute>& attributes = entity.traits->attributes;
  const auto found = std::ranges::lower_bound(attributes, label.attribute, {}, &Attribute::key);
  if (found != attributes.end() && found->key == label.attribute) add(ShownValue(found->value));
  return lines;
}

}  // namespace orrery
