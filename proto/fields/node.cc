#include "proto/fields/node.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <utility>

#include "sim/base/error.h"

namespace orrery::fields {

const Node* Node::Find(std::string_view name) const {
  const auto child =
      std::ranges::find_if(children, [&](const Node& node) { return SameName(node.key, name); });
  return is_map() && child != children.end() ? &*child : nullptr;
}

absl::Status Node::Insert(std::string_view path, Node value) {
  if (std::cmp_greater_equal(std::ranges::count(path, '.'), kMaxDepth)) {
    return InvalidArgument("TOO_DEEP", "%s has more than %d parts", Quoted(path), kMaxDepth);
  }
  const size_t dot = path.find('.');
  const std::string_view name = path.substr(0, dot);
  const bool last = dot == std::string_view::npos;

  auto child = std::ranges::find(children, name, &Node::key);
  const bool fresh = child == children.end();
  if (fresh) child = children.insert(child, {.key = std::string(name)});
  if (!fresh && child->is_map() == last) {
    return InvalidArgument("DUPLICATE_FIELD", "%s is given both whole and in parts; keep one",
                           Quoted(name));
  }

  if (!last) return child->Insert(path.substr(dot + 1), std::move(value));
  if (fresh) {
    value.key = name;
    *child = std::move(value);
    return absl::OkStatus();
  }
  if (!child->is_list()) *child = {.kind = Kind::kList, .key = child->key, .children = {*child}};
  child->children.push_back(std::move(value));
  return absl::OkStatus();
}

bool SameName(std::string_view a, std::string_view b) {
  while (true) {
    a.remove_prefix(std::min(a.find_first_not_of("_-"), a.size()));
    b.remove_prefix(std::min(b.find_first_not_of("_-"), b.size()));
    if (a.empty() || b.empty()) return a.empty() && b.empty();
    if (absl::ascii_tolower(a.front()) != absl::ascii_tolower(b.front())) return false;
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
}

}  // namespace orrery::fields
