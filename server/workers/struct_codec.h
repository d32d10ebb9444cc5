// Converts a plain struct to and from a protobuf message by reflection: the struct's Nth member is
// the message's field number N. So a member that is added at the end of a struct reaches render
// workers with no other change, even if the message does not declare it.
//
// A member may be a bool, an integer, a float, a double, an enum with a `kLast`, a string, a GLM
// vector or quaternion, another such struct, or an optional of one of those. Any other fails to
// compile.

#pragma once

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>
#include <google/protobuf/unknown_field_set.h>

#include <bit>
#include <boost/pfr/core.hpp>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "sim/base/check.h"
#include "sim/math/vectors.h"

namespace orrery::server {
namespace struct_codec {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::UnknownField;
using google::protobuf::UnknownFieldSet;

template <typename T>
concept Optional = requires(T optional) { optional.has_value(); };

// Vectors and quaternions travel as orrery.v1.Vec3 and Quat do: as doubles, from x on.
template <typename T>
concept GlmVector = requires(T vector) {
  T::length();
  vector.x;
};

template <GlmVector T>
auto& Component(T& vector, int index) {
  // A quaternion's operator[] depends on how GLM is configured.
  if constexpr (requires { vector.w; }) {
    if (index == 3) return vector.w;
  }
  if constexpr (requires { vector.z; }) {
    if (index == 2) return vector.z;
  }
  return index == 1 ? vector.y : vector.x;
}

// Calls `visit(number, member, other_member)` for each member of two structs of one type.
template <typename T, typename Other, typename Visit>
void ForEachMember(T& value, Other& other, Visit visit) {
  [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    (visit(static_cast<int>(kIndex) + 1, boost::pfr::get<kIndex>(value),
           boost::pfr::get<kIndex>(other)),
     ...);
  }(std::make_index_sequence<boost::pfr::tuple_size_v<std::remove_const_t<T>>>());
}

// Null if `type` is null or does not declare the field.
inline const FieldDescriptor* Declared(const Descriptor* type, int number) {
  return type != nullptr ? type->FindFieldByNumber(number) : nullptr;
}

template <typename T>
std::string EncodeStruct(const T& value, const T& usual, const Descriptor* type);

template <typename T>
void EncodeField(int number, const T& value, const T& usual, const FieldDescriptor* field,
                 UnknownFieldSet& out) {
  if constexpr (Optional<T>) {
    using Value = typename T::value_type;
    if (value) EncodeField<Value>(number, *value, Value(), field, out);
  } else if constexpr (std::is_same_v<T, float>) {
    out.AddFixed32(number, std::bit_cast<uint32_t>(value));
  } else if constexpr (std::is_same_v<T, double>) {
    out.AddFixed64(number, std::bit_cast<uint64_t>(value));
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    out.AddVarint(number, static_cast<uint64_t>(value));
  } else if constexpr (std::is_same_v<T, std::string>) {
    out.AddLengthDelimited(number, value);
  } else if constexpr (GlmVector<T>) {
    UnknownFieldSet components;
    for (int i = 0; i < T::length(); ++i) {
      EncodeField<double>(i + 1, Component(value, i), 0, nullptr, components);
    }
    components.SerializeToString(out.AddLengthDelimited(number));
  } else {
    out.AddLengthDelimited(
        number, EncodeStruct(value, usual, field != nullptr ? field->message_type() : nullptr));
  }
}

// An undeclared member is left out while it has its `usual` value, so that a worker of an earlier
// version can draw every picture that does not use it.
template <typename T>
std::string EncodeStruct(const T& value, const T& usual, const Descriptor* type) {
  UnknownFieldSet fields;
  ForEachMember(value, usual, [&](int number, const auto& member, const auto& usual_member) {
    const FieldDescriptor* const field = Declared(type, number);
    if (field != nullptr || member != usual_member) {
      EncodeField(number, member, usual_member, field, fields);
    }
  });
  std::string bytes;
  fields.SerializeToString(&bytes);
  return bytes;
}

template <typename T>
bool DecodeStruct(const std::string& bytes, const Descriptor* type, T& value);

template <typename T>
bool DecodeField(const UnknownField& in, const FieldDescriptor* field, T& value);

template <GlmVector T>
bool DecodeVector(const std::string& bytes, T& vector) {
  UnknownFieldSet components;
  if (!components.ParseFromString(bytes)) return false;
  for (int i = 0; i < T::length(); ++i) Component(vector, i) = 0;
  for (int i = 0; i < components.field_count(); ++i) {
    const UnknownField& in = components.field(i);
    double number = 0;
    if (in.number() > T::length() || !DecodeField(in, nullptr, number)) return false;
    auto& component = Component(vector, in.number() - 1);
    component = static_cast<typename T::value_type>(number);
    if (!std::isfinite(component)) return false;
  }
  return true;
}

template <typename T>
bool DecodeField(const UnknownField& in, const FieldDescriptor* field, T& value) {
  if constexpr (Optional<T>) {
    return DecodeField(in, field, value.emplace());
  } else if constexpr (std::is_same_v<T, float>) {
    if (in.type() != UnknownField::TYPE_FIXED32) return false;
    value = std::bit_cast<float>(in.fixed32());
    return std::isfinite(value);
  } else if constexpr (std::is_same_v<T, double>) {
    if (in.type() != UnknownField::TYPE_FIXED64) return false;
    value = std::bit_cast<double>(in.fixed64());
    return std::isfinite(value);
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    if (in.type() != UnknownField::TYPE_VARINT) return false;
    if constexpr (std::is_enum_v<T>) {
      if (in.varint() > static_cast<uint64_t>(T::kLast)) return false;
    }
    value = static_cast<T>(in.varint());
    return true;
  } else {
    if (in.type() != UnknownField::TYPE_LENGTH_DELIMITED) return false;
    if constexpr (std::is_same_v<T, std::string>) {
      value = in.length_delimited();
      return true;
    } else if constexpr (GlmVector<T>) {
      return DecodeVector(in.length_delimited(), value);
    } else {
      return DecodeStruct(in.length_delimited(), field != nullptr ? field->message_type() : nullptr,
                          value);
    }
  }
}

// An undeclared member that was left out keeps the value that it has in `value`.
template <typename T>
bool DecodeStruct(const std::string& bytes, const Descriptor* type, T& value) {
  UnknownFieldSet fields;
  bool valid = fields.ParseFromString(bytes);
  int decoded = 0;
  ForEachMember(value, value, [&]<typename Member>(int number, Member& member, const Member&) {
    const FieldDescriptor* const field = Declared(type, number);
    // Protobuf leaves out a declared number that is zero.
    if (field != nullptr && field->message_type() == nullptr) member = Member();
    for (int i = 0; i < fields.field_count(); ++i) {
      if (fields.field(i).number() != number) continue;
      valid &= DecodeField(fields.field(i), field, member);
      ++decoded;
    }
  });
  return valid && decoded == fields.field_count();
}

}  // namespace struct_codec

template <typename T>
void StructToProto(const T& value, google::protobuf::Message* out) {
  const bool parsed =
      out->ParseFromString(struct_codec::EncodeStruct(value, T(), out->GetDescriptor()));
  ORRERY_CHECK(parsed);
}

// Returns nothing if a number is not finite, an enum is out of range, or the message has a field
// that the struct lacks. The last means that a later version sent a parameter that this one cannot
// honour.
template <typename T>
std::optional<T> StructFromProto(const google::protobuf::Message& message) {
  T value;
  if (!struct_codec::DecodeStruct(message.SerializeAsString(), message.GetDescriptor(), value)) {
    return std::nullopt;
  }
  return value;
}

}  // namespace orrery::server
