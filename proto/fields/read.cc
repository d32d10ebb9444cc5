#include "proto/fields/read.h"

#include <absl/container/flat_hash_set.h>
#include <absl/container/inlined_vector.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>
#include <google/protobuf/struct.pb.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "proto/fields/json.h"
#include "proto/fields/scalars.h"
#include "proto/fields/tuples.h"
#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery::fields {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// A google.protobuf.Value has no type to go by, so an untyped text is a number only if writing the
// number would not lose something, as it would of 007 or a 20-digit serial number.
std::optional<double> NumberValueOf(const Node& node) {
  if (node.kind == Node::Kind::kNumber) return ParseNumber(node.text);
  const std::string& text = node.text;
  const bool padded = text.size() > 1 && text[0] == '0' && absl::ascii_isdigit(text[1]);
  const bool serial = text.size() > 15 && std::ranges::all_of(text, absl::ascii_isdigit);
  if (node.kind != Node::Kind::kUntyped || padded || serial) return std::nullopt;
  return ParseNumber(text);
}

void ReadValue(const Node& node, google::protobuf::Value& value);

void ReadStruct(const Node& map, google::protobuf::Struct& object) {
  auto& entries = *object.mutable_fields();
  for (const Node& child : map.children) ReadValue(child, entries[ValidUtf8(child.key)]);
}

void ReadValue(const Node& node, google::protobuf::Value& value) {
  const bool truth = SameName(node.text, "true");
  if (node.is_map()) {
    ReadStruct(node, *value.mutable_struct_value());
  } else if (node.is_list()) {
    auto& list = *value.mutable_list_value();
    for (const Node& child : node.children) ReadValue(child, *list.add_values());
  } else if (node.kind == Node::Kind::kNull) {
    value.set_null_value(google::protobuf::NULL_VALUE);
  } else if (const std::optional<double> number = NumberValueOf(node)) {
    value.set_number_value(*number);
  } else if (node.kind != Node::Kind::kText && (truth || SameName(node.text, "false"))) {
    value.set_bool_value(truth);
  } else {
    value.set_string_value(ValidUtf8(node.text));
  }
}

bool IsValue(const FieldDescriptor& field) {
  return field.message_type() == google::protobuf::Value::descriptor();
}

// Whether a blank can stand for no value. Where it would be a colour or a scalar, it is more likely
// a mistake.
bool MayBeBlank(const FieldDescriptor& field) {
  if (field.message_type() == nullptr) return field.is_repeated();
  return TupleOf(*field.message_type()) == nullptr && !IsValue(field);
}

// A URL has no syntax for a list of objects, so it may hold JSON where a text would mean nothing.
bool IsEmbeddedJson(const Node& node, const FieldDescriptor& field) {
  if (node.kind != Node::Kind::kUntyped || node.text.find_first_of("{[") != 0) return false;
  const Descriptor* const type = field.message_type();
  return type != nullptr && !IsValue(field) && TupleOf(*type) == nullptr &&
         type->name() != "Label" && type->name() != "Animation";
}

absl::Status UnknownField(const Descriptor& type, std::string_view key) {
  std::vector<std::string> names(type.field_count());
  for (int i = 0; i < type.field_count(); ++i) names[i] = type.field(i)->json_name();
  return InvalidArgument("UNKNOWN_FIELD", "there is no field %s; %s has %s", Quoted(key),
                         type.name(), names.empty() ? "none" : absl::StrJoin(names, ", "));
}

class Reader {
 public:
  explicit Reader(const Origin& origin) : file_(origin.file), path_(origin.path) {}

  absl::Status ReadMessage(const Node& node, Message& message) {
    const Descriptor& type = *message.GetDescriptor();
    if (auto* value = google::protobuf::DynamicCastToGenerated<google::protobuf::Value>(&message)) {
      ReadValue(node, *value);
      return absl::OkStatus();
    }
    if (&type == google::protobuf::Struct::descriptor()) {
      if (!node.is_map()) return At(node, Expected("an object", node));
      ReadStruct(node, static_cast<google::protobuf::Struct&>(message));
      return absl::OkStatus();
    }
    const bool turn = type.name() == "Quat" && node.Find("axis") != nullptr;
    if (node.is_map() && !turn) return ReadFields(node, message);
    if (const Tuple* tuple = TupleOf(type)) return At(node, ReadTuple(node, *tuple, message));

    if (type.name() == "Moment" && node.is_scalar()) return ReadMoment(node, message);
    if (type.name() == "Label" && node.is_scalar()) {
      return ReadField(node, *type.FindFieldByName("text"), message);
    }

    const bool wraps_list = type.field_count() == 1 && type.field(0)->is_repeated();
    if ((wraps_list && node.is_list()) || (type.name() == "Animation" && node.is_scalar())) {
      return ReadField(node, *type.field(0), message);
    }
    return At(node, Expected("an object with the fields of " + type.name(), node));
  }

 private:
  // A bare number is a world time, and any other text is a time of day.
  absl::Status ReadMoment(const Node& node, Message& message) {
    const bool utc = node.kind != Node::Kind::kBoolean && !ParseNumber(node.text);
    return ReadField(node, *FindField(*message.GetDescriptor(), utc ? "utc" : "time"), message);
  }

  absl::Status ReadFields(const Node& node, Message& message) {
    const Descriptor& type = *message.GetDescriptor();
    absl::InlinedVector<const FieldDescriptor*, 16> seen;
    for (const Node& child : node.children) {
      const FieldDescriptor* const field = FindField(type, child.key);
      if (field == nullptr) return At(child, UnknownField(type, child.key));
      if (child.kind == Node::Kind::kNull && !IsValue(*field)) continue;

      for (const FieldDescriptor* const earlier : seen) {
        if (earlier == field) return Twice(child);
        if (field->containing_oneof() != nullptr &&
            field->containing_oneof() == earlier->containing_oneof()) {
          return At(child, InvalidArgument("CONFLICTING_FIELDS", "give %s or %s, not both",
                                           earlier->json_name(), field->json_name()));
        }
      }
      seen.push_back(field);

      const size_t length = path_.size();
      absl::StrAppend(&path_, path_.empty() ? "" : ".", child.key);
      ORRERY_RETURN_IF_ERROR(ReadField(child, *field, message));
      path_.resize(length);
    }
    return absl::OkStatus();
  }

  absl::Status ReadField(const Node& node, const FieldDescriptor& field, Message& message) {
    if (node.is_blank() && MayBeBlank(field)) return absl::OkStatus();
    if (field.is_map()) return ReadMap(node, field, message);
    if (!field.is_repeated() || !node.is_list()) return ReadOne(node, field, message);

    const size_t length = path_.size();
    for (size_t i = 0; i < node.children.size(); ++i) {
      absl::StrAppend(&path_, "[", i, "]");
      ORRERY_RETURN_IF_ERROR(ReadOne(node.children[i], field, message));
      path_.resize(length);
    }
    return absl::OkStatus();
  }

  absl::Status ReadEmbeddedJson(const Node& node, const FieldDescriptor& field, Message& message) {
    const absl::StatusOr<Node> parsed = ParseJson(node.text);
    return parsed.ok() ? ReadField(*parsed, field, message) : At(node, parsed.status());
  }

  absl::Status ReadMap(const Node& node, const FieldDescriptor& field, Message& message) {
    if (IsEmbeddedJson(node, field)) return ReadEmbeddedJson(node, field, message);
    if (!node.is_map()) return At(node, Expected("an object", node));
    const Descriptor& type = *field.message_type();
    absl::flat_hash_set<std::string> seen;
    const size_t length = path_.size();
    for (const Node& child : node.children) {
      if (!seen.insert(child.key).second) return Twice(child);
      absl::StrAppend(&path_, "[", Quoted(child.key), "]");
      Message& entry = *message.GetReflection()->AddMessage(&message, &field);
      ORRERY_RETURN_IF_ERROR(
          At(child, SetScalar(Node::Untyped(child.key), *type.map_key(), entry)));
      ORRERY_RETURN_IF_ERROR(ReadOne(child, *type.map_value(), entry));
      path_.resize(length);
    }
    return absl::OkStatus();
  }

  absl::Status ReadOne(const Node& node, const FieldDescriptor& field, Message& message) {
    if (node.is_blank()) {
      return At(node, InvalidArgument("BAD_VALUE",
                                      "it has no value; one that starts with # needs "
                                      "quotes in YAML, and %%23 in a URL"));
    }
    if (field.message_type() == nullptr) return At(node, SetScalar(node, field, message));
    if (IsEmbeddedJson(node, field)) return ReadEmbeddedJson(node, field, message);
    const auto& reflection = *message.GetReflection();
    return ReadMessage(node, field.is_repeated() ? *reflection.AddMessage(&message, &field)
                                                 : *reflection.MutableMessage(&message, &field));
  }

  absl::Status Twice(const Node& node) const {
    return At(node,
              InvalidArgument("DUPLICATE_FIELD", "%s is given twice; keep one", Quoted(node.key)));
  }

  // `status`, with the place of `node` before its message.
  absl::Status At(const Node& node, absl::Status status) const {
    if (status.ok()) return status;
    if (!path_.empty()) status = Within(path_, status);
    return file_.empty() ? status : Within(absl::StrCat(file_, ":", node.line), status);
  }

  std::string file_;
  std::string path_;
};

}  // namespace

absl::Status Read(const Node& node, Message& message, const Origin& origin) {
  return Reader(origin).ReadMessage(node, message);
}

const FieldDescriptor* FindField(const Descriptor& type, std::string_view name) {
  for (int i = 0; i < type.field_count(); ++i) {
    if (SameName(type.field(i)->name(), name)) return type.field(i);
  }
  return nullptr;
}

}  // namespace orrery::fields
