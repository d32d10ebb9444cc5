// The URLs of HTTP requests. All that comes out must be valid UTF-8, in a tree of bounded depth.

#include "server/http/target.h"
#include "sim/base/text.h"
#include "tests/fuzz/fuzz.h"

namespace orrery {
namespace {

void CheckText(std::string_view text) { ORRERY_CHECK(ValidUtf8(text) == text); }

void CheckTree(const fields::Node& node, size_t depth) {
  ORRERY_CHECK(depth <= fields::kMaxDepth + 1);  // A repeated name adds a list.
  CheckText(node.key);
  CheckText(node.text);
  for (const fields::Node& child : node.children) CheckTree(child, depth + 1);
}

}  // namespace

void Fuzz(std::string_view input) {
  const absl::StatusOr<server::http::Target> target = server::http::ParseTarget(input);
  if (!target.ok()) return CheckText(ToStd(target.status().message()));
  ORRERY_CHECK(!target->segments.empty());
  for (const std::string& segment : target->segments) CheckText(segment);
  CheckTree(target->parameters, 0);
}

}  // namespace orrery
