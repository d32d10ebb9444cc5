// A PLY file's syntax: tables of numbers, which are the same whether it is text or binary.

#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace orrery::assets::ply {

struct NumberType {
  enum class Kind { kSigned, kUnsigned, kFloat };

  Kind kind = Kind::kFloat;
  int bytes = 0;
};

// One column of an element.
struct Property {
  // The numbers of one row. There is one, unless the property is a list.
  std::span<const double> Row(size_t row) const;

  std::string name;  // In lower case.
  NumberType type;
  NumberType length_type;  // It has 0 bytes unless the property is a list.
  std::vector<double> values;
  std::vector<size_t> row_ends;  // Of a list.
};

struct Element {
  // The property with the first of `names` that there is, or null.
  const Property* Find(std::initializer_list<std::string_view> names) const;
  // The same among those that are no lists.
  const Property* FindScalar(std::initializer_list<std::string_view> names) const;

  std::string name;  // In lower case.
  size_t rows = 0;
  std::vector<Property> properties;
};

struct Document {
  // An element that the file lacks has no rows.
  const Element& operator[](std::string_view name) const;

  std::vector<Element> elements;
  std::vector<std::string> textures;  // From "comment TextureFile NAME".
};

// Keeps only the properties whose names are wanted.
absl::StatusOr<Document> Parse(std::string_view bytes,
                               absl::FunctionRef<bool(std::string_view)> is_wanted);

}  // namespace orrery::assets::ply
