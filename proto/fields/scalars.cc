#include "proto/fields/scalars.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery::fields {
namespace {

using google::protobuf::EnumDescriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

template <typename Real>
absl::StatusOr<Real> AsReal(const Node& node) {
  const std::optional<double> number = ParseNumber(node.text);
  if (!number || !std::isfinite(static_cast<Real>(*number))) {
    return Expected("a finite number, such as 1.5", node);
  }
  return static_cast<Real>(*number);
}

template <typename Integer>
absl::StatusOr<Integer> AsInteger(const Node& node) {
  using Limits = std::numeric_limits<Integer>;
  if (Integer integer = 0; absl::SimpleAtoi(node.text, &integer)) return integer;

  // 30.0 and 1e3 are whole too, as far as a double is exact.
  const std::optional<double> number = ParseNumber(node.text);
  if (!number || *number != std::trunc(*number)) return Expected("a whole number", node);
  if (std::abs(*number) > 0x1p53 || *number < static_cast<double>(Limits::min()) ||
      *number > static_cast<double>(Limits::max())) {
    return Expected(absl::StrFormat("a whole number from %d to %d", Limits::min(), Limits::max()),
                    node);
  }
  return static_cast<Integer>(*number);
}

absl::StatusOr<bool> AsBool(const Node& node) {
  const std::string word = absl::AsciiStrToLower(node.text);
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  return Expected("true or false", node);
}

absl::StatusOr<std::string> AsText(const Node& node) {
  if (node.kind != Node::Kind::kText && node.kind != Node::Kind::kUntyped) {
    return Expected("text in quotes", node);
  }
  return ValidUtf8(node.text);
}

absl::StatusOr<std::string> AsBytes(const Node& node) {
  std::string bytes;
  if (node.is_scalar() &&
      (absl::Base64Unescape(node.text, &bytes) || absl::WebSafeBase64Unescape(node.text, &bytes))) {
    return bytes;
  }
  return Expected("bytes in base64", node);
}

// What an enum's names share: LOOP_ of LOOP_UNSPECIFIED, LOOP_ONCE and so on.
size_t PrefixLength(const EnumDescriptor& type) {
  std::string_view prefix = type.value(0)->name();
  for (int i = 1; i < type.value_count(); ++i) {
    while (!type.value(i)->name().starts_with(prefix)) prefix.remove_suffix(1);
  }
  return prefix.rfind('_') + 1;
}

absl::StatusOr<int> AsEnum(const Node& node, const EnumDescriptor& type) {
  const size_t prefix_length = PrefixLength(type);
  std::vector<std::string> choices;
  for (int i = 0; i < type.value_count(); ++i) {
    const auto& value = *type.value(i);
    const std::string short_name = absl::AsciiStrToLower(value.name().substr(prefix_length));
    if (SameName(node.text, value.name()) || SameName(node.text, short_name) ||
        node.text == std::to_string(value.number())) {
      return value.number();
    }
    if (short_name != "unspecified") choices.push_back(short_name);
  }
  return Expected("one of " + absl::StrJoin(choices, ", "), node);
}

}  // namespace

std::optional<double> ParseNumber(std::string_view text) {
  double number = 0;
  if (text.find_first_of("xX") != std::string_view::npos ||
      !absl::SimpleAtod(ToAbsl(text), &number) || !std::isfinite(number)) {
    return std::nullopt;
  }
  return number;
}

std::optional<std::vector<double>> ParseHexColor(std::string_view text) {
  if (text.starts_with('#')) text.remove_prefix(1);
  const size_t digits = text.size() <= 4 ? 1 : 2;
  const size_t count = text.size() / digits;
  if (count < 3 || count > 4 || text.size() % digits != 0 ||
      !std::ranges::all_of(text, absl::ascii_isxdigit)) {
    return std::nullopt;
  }
  std::vector<double> channels(count);
  for (size_t i = 0; i < count; ++i) {
    const int value = std::stoi(std::string(text.substr(i * digits, digits)), nullptr, 16);
    channels[i] = value / (digits == 1 ? 15.0 : 255.0);
  }
  return channels;
}

absl::Status SetScalar(const Node& node, const FieldDescriptor& field, Message& message) {
  const auto store = [&](auto value, auto set, auto add) {
    if (!value.ok()) return value.status();
    (message.GetReflection()->*(field.is_repeated() ? add : set))(&message, &field,
                                                                  *std::move(value));
    return absl::OkStatus();
  };
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      return store(AsInteger<int32_t>(node), &Reflection::SetInt32, &Reflection::AddInt32);
    case FieldDescriptor::CPPTYPE_INT64:
      return store(AsInteger<int64_t>(node), &Reflection::SetInt64, &Reflection::AddInt64);
    case FieldDescriptor::CPPTYPE_UINT32:
      return store(AsInteger<uint32_t>(node), &Reflection::SetUInt32, &Reflection::AddUInt32);
    case FieldDescriptor::CPPTYPE_UINT64:
      return store(AsInteger<uint64_t>(node), &Reflection::SetUInt64, &Reflection::AddUInt64);
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return store(AsReal<double>(node), &Reflection::SetDouble, &Reflection::AddDouble);
    case FieldDescriptor::CPPTYPE_FLOAT:
      return store(AsReal<float>(node), &Reflection::SetFloat, &Reflection::AddFloat);
    case FieldDescriptor::CPPTYPE_BOOL:
      return store(AsBool(node), &Reflection::SetBool, &Reflection::AddBool);
    case FieldDescriptor::CPPTYPE_ENUM:
      return store(AsEnum(node, *field.enum_type()), &Reflection::SetEnumValue,
                   &Reflection::AddEnumValue);
    case FieldDescriptor::CPPTYPE_STRING:
      return store(field.type() == FieldDescriptor::TYPE_BYTES ? AsBytes(node) : AsText(node),
                   &Reflection::SetString, &Reflection::AddString);
    case FieldDescriptor::CPPTYPE_MESSAGE:
      break;
  }
  return Expected("an object", node);
}

absl::Status Expected(std::string_view what, const Node& node) {
  std::string found = Quoted(node.text);
  if (node.kind == Node::Kind::kNull) found = "null";
  if (node.kind == Node::Kind::kBoolean) found = node.text;
  if (node.kind == Node::Kind::kNumber) found = node.text.substr(0, 40);
  if (node.is_list()) found = absl::StrFormat("a list of %d", node.children.size());
  if (node.is_map()) found = "an object";
  return InvalidArgument("BAD_VALUE", "expected %s, not %s", what, found);
}

}  // namespace orrery::fields
