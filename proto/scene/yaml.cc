#include "proto/scene/yaml.h"

#include <absl/strings/str_split.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>
#include <utility>
#include <vector>

#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery {
namespace {

using fields::Node;

size_t SizeOf(const Node& node) {
  // A long text counts for its memory, since an alias copies it.
  size_t size = 1 + (node.key.size() + node.text.size()) / sizeof(Node);
  for (const Node& child : node.children) size += SizeOf(child);
  return size;
}

size_t DepthOf(const Node& node) {
  size_t depth = 0;
  for (const Node& child : node.children) depth = std::max(depth, DepthOf(child));
  return depth + 1;
}

// Replaces "<<: *other" in a map by the entries of `other` that the map lacks.
void Merge(Node& map) {
  const auto merge = std::ranges::find(map.children, "<<", &Node::key);
  if (merge == map.children.end() || merge->is_scalar()) return;
  const std::vector<Node> sources = merge->is_list() ? merge->children : std::vector{*merge};
  map.children.erase(merge);
  for (const Node& source : sources) {
    for (const Node& entry : source.children) {
      if (map.Find(entry.key) == nullptr) map.children.push_back(entry);
    }
  }
}

// The parser can only be stopped by an exception, so this throws its kind.
class TreeBuilder final : public YAML::EventHandler {
 public:
  explicit TreeBuilder(std::string_view text) : text_(text) {}

  Node TakeRoot() { return std::exchange(root_, Node::Untyped("")); }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}

  // The parser reports `null` and a missing value alike, and a colour without quotes is the latter.
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const std::string_view rest = text_.substr(std::min<size_t>(mark.pos, text_.size()));
    const std::string_view word = rest.substr(0, rest.find_first_of(" \t\n,]}"));
    const bool spelled = word == "~" || fields::SameName(word, "null");
    Add(mark, anchor, spelled ? Node{.kind = Node::Kind::kNull} : Node::Untyped(""));
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    Add(mark, anchor,
        {.kind = tag == "?" ? Node::Kind::kUntyped : Node::Kind::kText, .text = value});
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) throw YAML::ParserException(mark, "an alias is inside its anchor");
    Count(mark, SizeOf(found->second), DepthOf(found->second));
    Add(mark, YAML::NullAnchor, found->second);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    Open(mark, anchor, Node::Kind::kList);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    Open(mark, anchor, Node::Kind::kMap);
  }
  void OnSequenceEnd() override { Close(); }
  void OnMapEnd() override { Close(); }

 private:
  struct Unfinished {
    YAML::Mark mark;
    YAML::anchor_t anchor;
    Node node;
    std::optional<Node> key;  // In a map, one that waits for its value.
  };

  void Count(const YAML::Mark& mark, size_t nodes, size_t depth) {
    count_ += nodes;
    if (count_ > fields::kMaxNodes) {
      throw YAML::ParserException(
          mark, absl::StrFormat("there are more than %d values", fields::kMaxNodes));
    }
    if (open_.size() + depth > fields::kMaxDepth) {
      throw YAML::ParserException(
          mark, absl::StrFormat("values are nested more than %d deep", fields::kMaxDepth));
    }
  }

  void Open(const YAML::Mark& mark, YAML::anchor_t anchor, Node::Kind kind) {
    Count(mark, 0, 1);
    open_.push_back({.mark = mark, .anchor = anchor, .node = {.kind = kind}});
  }

  void Close() {
    Unfinished closed = std::move(open_.back());
    open_.pop_back();
    if (closed.node.is_map()) Merge(closed.node);
    Add(closed.mark, closed.anchor, std::move(closed.node));
  }

  void Add(const YAML::Mark& mark, YAML::anchor_t anchor, Node node) {
    node.line = mark.line + 1;
    if (anchor != YAML::NullAnchor) {
      Count(mark, SizeOf(node), 0);
      anchors_[anchor] = node;
    }
    if (open_.empty()) {
      root_ = std::move(node);
      return;
    }
    Unfinished& parent = open_.back();
    if (parent.node.is_map() && !parent.key) {
      if (!node.is_scalar()) throw YAML::ParserException(mark, "a key must be a plain name");
      parent.key = std::move(node);
      return;
    }
    if (parent.key) {
      node.key = std::move(parent.key->text);
      node.line = parent.key->line;
      parent.key.reset();
    }
    Count(mark, 1, 0);
    parent.node.children.push_back(std::move(node));
  }

  std::string_view text_;
  Node root_ = Node::Untyped("");
  std::vector<Unfinished> open_;
  std::map<YAML::anchor_t, Node> anchors_;
  size_t count_ = 0;
};

// What copying and pasting does to a line, which the parser would misread or report obscurely.
const char* PastingFault(std::string_view line) {
  constexpr std::string_view kHardSpace = "\xC2\xA0";
  const size_t start = line.find_first_not_of(" \t");
  if (start == std::string_view::npos || line[start] == '#') return nullptr;
  if (line.find('\t') < start) return "a tab indents this line; YAML needs spaces";
  if (line.starts_with("```")) return "this line is Markdown's code fence; remove it";
  const size_t after_key = line.find_first_of(":\"'");
  if (line.substr(start + (line[start] == '-')).starts_with(kHardSpace) ||
      (after_key < line.size() && line[after_key] == ':' &&
       line.substr(after_key + 1).starts_with(kHardSpace))) {
    return "this line has a no-break space where YAML needs a plain one";
  }
  return nullptr;
}

}  // namespace

absl::StatusOr<Node> ParseYaml(const std::string& text, std::string_view file) {
  for (int number = 1; const absl::string_view line : absl::StrSplit(text, '\n')) {
    if (const char* const fault = PastingFault(ToStd(line))) {
      return InvalidArgument("BAD_YAML", "%s:%d: %s", file, number, fault);
    }
    ++number;
  }
  std::istringstream input(text);
  TreeBuilder builder(text);
  try {
    YAML::Parser parser(input);
    parser.HandleNextDocument(builder);
    Node root = builder.TakeRoot();
    parser.HandleNextDocument(builder);
    if (const Node next = builder.TakeRoot(); !next.is_blank()) {
      return InvalidArgument("BAD_YAML", "%s:%d: a second document starts here; a scene has one",
                             file, next.line);
    }
    return root;
  } catch (const YAML::Exception& error) {
    return InvalidArgument("BAD_YAML", "%s:%d: this is not valid YAML: %s", file,
                           error.mark.line + 1, ValidUtf8(error.msg));
  }
}

}  // namespace orrery
