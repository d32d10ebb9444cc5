#include "server/http/socket_frames.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "proto/fields/json.h"
#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery::server::http {
namespace {

// In the order of SocketFrame::Verb.
constexpr std::array<std::string_view, 5> kVerbs = {"open", "data", "end", "credit", "cancel"};
constexpr size_t kMaxOpeningBytes = 16 << 10;
constexpr size_t kMaxOpeningValues = 16;

// Removes a word from the start of `text`, with the space after it.
std::string_view TakeWord(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find(' '));
  text.remove_prefix(std::min(word.size() + 1, text.size()));
  return word;
}

std::optional<uint32_t> CountIn(std::string_view text) {
  uint32_t count = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || stop != text.data() + text.size()) return std::nullopt;
  return count;
}

absl::Status ReadOpeningField(const fields::Node& field, std::string& text) {
  if (field.kind != fields::Node::Kind::kText) {
    return InvalidArgument("BAD_FRAME", "open: %s must be text", Quoted(field.key));
  }
  text = field.text;
  return absl::OkStatus();
}

absl::Status ReadOpeningField(const fields::Node& field, uint32_t& number) {
  const std::optional<uint32_t> count = CountIn(field.text);
  if (!count) {
    return InvalidArgument("BAD_FRAME", "open: %s must be a whole number", Quoted(field.key));
  }
  number = *count;
  return absl::OkStatus();
}

absl::Status ReadOpeningField(const fields::Node& field, CallOpening& opening) {
  if (field.key == "method") return ReadOpeningField(field, opening.method);
  if (field.key == "token") return ReadOpeningField(field, opening.token);
  if (field.key == "timeoutMs") return ReadOpeningField(field, opening.timeout_ms);
  if (field.key == "window") return ReadOpeningField(field, opening.window);
  return InvalidArgument("UNKNOWN_FIELD",
                         "there is no field %s; open has method, token, timeoutMs, window",
                         Quoted(field.key));
}

}  // namespace

absl::StatusOr<SocketFrame> ParseSocketFrame(std::string_view bytes) {
  const uint32_t call = CountIn(TakeWord(bytes)).value_or(0);
  const auto* const verb = std::ranges::find(kVerbs, TakeWord(bytes));
  if (call == 0 || verb == kVerbs.end()) {
    return InvalidArgument("BAD_FRAME",
                           "a message starts with a call's number, from 1, a space, and one of "
                           "open, data, end, credit and cancel");
  }
  SocketFrame frame = {.call = call,
                       .verb = static_cast<SocketFrame::Verb>(verb - kVerbs.begin()),
                       .payload = bytes};
  if (frame.verb != SocketFrame::Verb::kCredit) return frame;
  frame.credit = CountIn(bytes).value_or(0);
  if (frame.credit == 0) return InvalidArgument("BAD_FRAME", "credit takes a number, from 1");
  return frame;
}

absl::StatusOr<CallOpening> ParseCallOpening(std::string_view json) {
  if (json.size() > kMaxOpeningBytes) {
    return ResourceExhausted("HEADER_TOO_LARGE", "open is over %d bytes", kMaxOpeningBytes);
  }
  const absl::StatusOr<fields::Node> root = fields::ParseJson(json, {}, kMaxOpeningValues);
  if (!root.ok() || !root->is_map()) {
    return InvalidArgument("BAD_FRAME", R"(open takes JSON, such as {"method": "GetWorld"})");
  }
  CallOpening opening;
  for (const fields::Node& field : root->children) {
    ORRERY_RETURN_IF_ERROR(ReadOpeningField(field, opening));
  }
  return opening;
}

}  // namespace orrery::server::http
