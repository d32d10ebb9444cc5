#include "proto/fields/json.h"

#include <google/protobuf/message.h>

#include <algorithm>
#include <cstdint>
#include <istream>
#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>
#include <vector>

#include "proto/fields/read.h"
#include "proto/fields/sorted_json.h"
#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery::fields {
namespace {

using Json = nlohmann::json;

// Builds the tree from the parser's events. The parser tells no lines, so they are counted up to
// where it stands in the text.
class TreeBuilder final : public Json::json_sax_t {
 public:
  TreeBuilder(std::string_view json, std::string_view file, size_t max_nodes)
      : input_(std::string(json)), json_(json), file_(file), max_nodes_(max_nodes) {}

  absl::StatusOr<Node> Build() && {
    if (!Json::sax_parse(input_, this, Json::input_format_t::json, /*strict=*/true,
                         /*ignore_comments=*/true)) {
      return error_;
    }
    return std::move(root_);
  }

  bool null() override { return Add(Node::Kind::kNull, ""); }
  bool boolean(bool value) override { return Add(Node::Kind::kBoolean, value ? "true" : "false"); }
  bool number_integer(int64_t value) override { return AddNumber(std::to_string(value)); }
  bool number_unsigned(uint64_t value) override { return AddNumber(std::to_string(value)); }
  bool number_float(double /*value*/, const std::string& text) override { return AddNumber(text); }
  bool string(std::string& text) override { return Add(Node::Kind::kText, std::move(text)); }
  bool binary(Json::binary_t& /*bytes*/) override { return false; }
  bool start_object(size_t /*size*/) override { return Add(Node::Kind::kMap, ""); }
  bool start_array(size_t /*size*/) override { return Add(Node::Kind::kList, ""); }
  bool end_object() override { return Close(); }
  bool end_array() override { return Close(); }

  bool key(std::string& key) override {
    key_ = std::move(key);
    key_line_ = Line();
    return true;
  }

  bool parse_error(size_t /*position*/, const std::string& token,
                   const Json::exception& error) override {
    // "[id] parse error at line 1, column 2: syntax error while parsing X - CAUSE; last read: 'T'"
    std::string_view cause = error.what();
    const size_t dash = cause.find(" - ");
    if (dash == std::string_view::npos) return Fail("a number is too large");
    cause = cause.substr(dash + 3);
    cause = cause.substr(0, cause.find("; last read"));
    const std::string_view near =
        std::string_view(token).substr(token.size() - std::min<size_t>(token.size(), 30));
    return Fail(absl::StrFormat("this is not valid JSON: %s, at %s", cause, Quoted(near)));
  }

 private:
  // Of the last character but one that was read, since a number is known only by what follows it.
  int Line() {
    const size_t read = input_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in);
    for (; counted_ + 1 < read; ++counted_) line_ += json_[counted_] == '\n';
    return line_;
  }

  bool AddNumber(std::string text) { return Add(Node::Kind::kNumber, std::move(text)); }

  bool Add(Node::Kind kind, std::string text) {
    if (++count_ > max_nodes_) {
      return Fail(absl::StrFormat("there are more than %d values; split them up", max_nodes_));
    }
    if (open_.size() == kMaxDepth) {
      return Fail(absl::StrFormat("values are nested more than %d deep", kMaxDepth));
    }
    Node& node = open_.empty() ? root_ : open_.back()->children.emplace_back();
    const bool keyed = !open_.empty() && open_.back()->is_map();
    node = {.kind = kind,
            .line = keyed ? key_line_ : Line(),
            .key = std::exchange(key_, {}),
            .text = std::move(text)};
    if (!node.is_scalar()) open_.push_back(&node);
    return true;
  }

  bool Close() {
    open_.pop_back();
    return true;
  }

  bool Fail(std::string_view message) {
    const std::string place = file_.empty() ? absl::StrFormat("line %d", Line())
                                            : absl::StrFormat("%s:%d", file_, Line());
    error_ = InvalidArgument("BAD_JSON", "%s: %s", place, message);
    return false;
  }

  std::istringstream input_;
  std::string_view json_;
  std::string_view file_;
  size_t max_nodes_;
  size_t counted_ = 0;
  int line_ = 1;

  Node root_;
  std::vector<Node*> open_;
  size_t count_ = 0;
  std::string key_;
  int key_line_ = 0;
  absl::Status error_;
};

}  // namespace

absl::StatusOr<Node> ParseJson(std::string_view json, std::string_view file, size_t max_nodes) {
  return TreeBuilder(json, file, max_nodes).Build();
}

absl::Status FromJson(std::string_view json, google::protobuf::Message& message) {
  if (json.find_first_not_of(" \t\r\n") == std::string_view::npos) return absl::OkStatus();
  ORRERY_ASSIGN_OR_RETURN(const Node root, ParseJson(json));
  return Read(root, message);
}

std::string ToJson(const google::protobuf::Message& message) {
  return SortedJson(message, ZeroValues::kPrint);
}

std::string JsonString(std::string_view text) { return Json(ValidUtf8(text)).dump(); }

std::string AsciiJsonString(std::string_view text) {
  return Json(ValidUtf8(text)).dump(-1, ' ', /*ensure_ascii=*/true);
}

}  // namespace orrery::fields
