// What people write (JSON, YAML, query parameters, flags) as one kind of tree, which remembers its
// lines and leaves scalars as text until the field that they are for is known.

#pragma once

#include <absl/status/status.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace orrery::fields {

// Bounds on a tree, so that a small text cannot take much memory or stack.
inline constexpr size_t kMaxNodes = 2'000'000;
inline constexpr size_t kMaxDepth = 32;

struct Node {
  enum class Kind {
    kNull,
    kBoolean,
    kNumber,
    kText,
    // From a syntax without types, such as an unquoted YAML scalar. `no` and `007` stay as they are
    // in a text field. If it is empty, the value was left out.
    kUntyped,
    kList,
    kMap,
  };

  static Node Untyped(std::string_view text) {
    return {.kind = Kind::kUntyped, .text = std::string(text)};
  }

  bool is_list() const { return kind == Kind::kList; }
  bool is_map() const { return kind == Kind::kMap; }
  bool is_scalar() const { return !is_list() && !is_map(); }
  bool is_blank() const { return kind == Kind::kUntyped && text.empty(); }

  // The child of a map whose key is SameName as `name`, or null.
  const Node* Find(std::string_view name) const;

  // Adds `value` to a map at a path such as "lighting.sunColor". A second value at one path makes
  // a list.
  absl::Status Insert(std::string_view path, Node value);

  Kind kind = Kind::kMap;
  int line = 0;     // From 1, or 0 if it came from no file.
  std::string key;  // Within a map.
  std::string text;
  std::vector<Node> children;
};

// Whether two names differ only in case, underscores and hyphens: tick_hz and tickHz.
bool SameName(std::string_view a, std::string_view b);

}  // namespace orrery::fields
