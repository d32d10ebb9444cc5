#include "proto/fields/tuples.h"

#include <absl/strings/str_split.h>
#include <google/protobuf/descriptor.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <vector>

#include "proto/fields/scalars.h"
#include "sim/base/text.h"

namespace orrery::fields {
namespace {

using Numbers = std::vector<double>;

constexpr Tuple kTuples[] = {
    {"Vec3", 3, 3, "three numbers x,y,z"},
    {"Quat", 4, 4, "four numbers x,y,z,w, or an axis and degrees"},
    {"Color", 3, 4, "a colour such as \"#ff8800\", or r,g,b from 0 to 1"},
    {"Range", 2, 2, "two numbers min,max"},
};

// Of a list, or of a text with commas.
std::optional<Numbers> NumbersOf(const Node& node) {
  std::vector<absl::string_view> texts;
  if (node.is_scalar()) texts = absl::StrSplit(node.text, ',');
  for (const Node& child : node.children) texts.emplace_back(child.text);

  Numbers numbers;
  for (const absl::string_view text : texts) {
    const std::optional<double> number = ParseNumber(ToStd(text));
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

// The quaternion of {axis: [x, y, z], degrees: d}.
std::optional<Numbers> TurnOf(const Node& node) {
  const Node* const axis_node = node.Find("axis");
  const Node* const degrees_node = node.Find("degrees");
  if (axis_node == nullptr || axis_node->is_map() || degrees_node == nullptr ||
      node.children.size() != 2) {
    return std::nullopt;
  }
  const Numbers axis = NumbersOf(*axis_node).value_or(Numbers());
  const std::optional<double> degrees = ParseNumber(degrees_node->text);
  if (axis.size() != 3 || !degrees) return std::nullopt;
  const double half = *degrees / 360 * std::numbers::pi;
  const double factor = std::sin(half) / std::hypot(axis[0], axis[1], axis[2]);
  if (!std::isfinite(factor)) return std::nullopt;
  return Numbers{axis[0] * factor, axis[1] * factor, axis[2] * factor, std::cos(half)};
}

}  // namespace

const Tuple* TupleOf(const google::protobuf::Descriptor& type) {
  const auto* tuple = std::ranges::find(kTuples, type.name(), &Tuple::type);
  return tuple != std::end(kTuples) ? tuple : nullptr;
}

absl::Status ReadTuple(const Node& node, const Tuple& tuple, google::protobuf::Message& message) {
  std::optional<Numbers> numbers;
  if (tuple.type == "Color") numbers = ParseHexColor(node.text);
  if (!numbers) numbers = node.is_map() ? TurnOf(node) : NumbersOf(node);
  if (numbers && numbers->size() == 1 && (tuple.type == "Range" || SameName(node.key, "scale"))) {
    numbers = Numbers(tuple.fewest, numbers->front());
  }
  if (!numbers && node.is_list()) {
    const auto wrong = std::ranges::find_if(
        node.children, [](const Node& child) { return !ParseNumber(child.text); });
    return Expected(tuple.form, *wrong);
  }
  if (!numbers || numbers->size() < tuple.fewest || numbers->size() > tuple.most) {
    return Expected(tuple.form, node);
  }
  for (int i = 0; const double number : *numbers) {
    const auto* const field = message.GetDescriptor()->field(i++);
    if (field->cpp_type() == google::protobuf::FieldDescriptor::CPPTYPE_DOUBLE) {
      message.GetReflection()->SetDouble(&message, field, number);
    } else {
      if (!std::isfinite(static_cast<float>(number))) return Expected(tuple.form, node);
      message.GetReflection()->SetFloat(&message, field, static_cast<float>(number));
    }
  }
  return absl::OkStatus();
}

}  // namespace orrery::fields
