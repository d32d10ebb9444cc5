#include "sim/base/text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <limits>

#include "assets/import/fbx/record.h"
#include "sim/base/error.h"

namespace orrery::assets::fbx {
namespace {

Record::Value ValueOf(std::string_view word) {
  int64_t whole = 0;
  double real = 0;
  if (absl::SimpleAtoi(ToAbsl(word), &whole)) return whole;
  if (absl::SimpleAtod(ToAbsl(word), &real)) return real;
  // Windows prints "1.#INF" and "-1.#IND".
  if (word.find('#') != std::string_view::npos) return std::numeric_limits<double>::quiet_NaN();
  return std::string(word);
}

// Name: value, value... { children }. Lines mean nothing: a record ends where the next name starts.
class TextParser {
 public:
  explicit TextParser(std::string_view text) : text_(text) {}

  absl::StatusOr<Document> Parse() {
    Document document;
    ORRERY_RETURN_IF_ERROR(ReadChildren(document.root, 0));
    if (Peek() != '\0') return Fault("a } closes nothing");
    const double version = document.root["FBXHeaderExtension"]["FBXVersion"].Number(0, 7400);
    document.version = version > 0 && version < 1e5 ? static_cast<int>(version) : 0;
    return document;
  }

 private:
  absl::Status ReadChildren(Record& parent, int depth) {
    if (depth == kMaxRecordDepth) return Fault("records nest too deeply");
    while (Peek() != '}' && Peek() != '\0') {
      if (!AtName()) return Fault("a name and a colon were expected");
      Record& record = parent.children.emplace_back(Record{.name = std::string(Word())});
      offset_ += record.name.size() + 1;
      ORRERY_RETURN_IF_ERROR(ReadValues(record));
      if (!Skip('{')) continue;
      ORRERY_RETURN_IF_ERROR(ReadChildren(record, depth + 1));
      if (!Skip('}')) return Fault("the file is cut short");
    }
    return absl::OkStatus();
  }

  absl::Status ReadValues(Record& record) {
    for (char next = Peek(); next != '{' && next != '}' && next != '\0' && !AtName();
         next = Peek()) {
      if (next == '*') {
        ORRERY_ASSIGN_OR_RETURN(record.values.emplace_back(), ReadArray());
      } else if (next == '"') {
        const size_t end = text_.find('"', ++offset_);
        if (end == std::string_view::npos) return Fault("a quote is never closed");
        record.values.emplace_back(
            absl::StrReplaceAll(ToAbsl(text_.substr(offset_, end - offset_)), {{"&quot;", "\""}}));
        offset_ = end + 1;
      } else {
        record.values.push_back(ValueOf(TakeWord()));
      }
    }
    return absl::OkStatus();
  }

  // *3 { a: 1,2,3 }
  absl::StatusOr<std::vector<double>> ReadArray() {
    TakeWord();
    if (!Skip('{')) return Fault("an array has no {");
    if (Peek() == 'a' && AtName()) offset_ += 2;
    std::vector<double> numbers;
    while (!Skip('}')) {
      const std::string_view word = TakeWord();
      if (word.empty()) return Fault("an array is cut short");
      if (!absl::SimpleAtod(ToAbsl(word), &numbers.emplace_back())) {
        numbers.back() = std::numeric_limits<double>::quiet_NaN();
      }
    }
    return numbers;
  }

  // The next character that is not a space, a comma or in a comment; at the end, a zero.
  char Peek() {
    while (offset_ < text_.size()) {
      const char next = text_[offset_];
      if (next == ';') {
        offset_ = std::min(text_.find('\n', offset_), text_.size());
      } else if (next == ',' || absl::ascii_isspace(next)) {
        ++offset_;
      } else {
        return next;
      }
    }
    return '\0';
  }

  bool Skip(char expected) {
    const bool found = Peek() == expected;
    offset_ += found;
    return found;
  }

  std::string_view Word() const {
    const std::string_view rest = text_.substr(offset_);
    const auto end = std::ranges::find_if(rest, [](char c) {
      return absl::ascii_isspace(c) || c == ',' || c == ':' || c == ';' || c == '{' || c == '}' ||
             c == '"';
    });
    return {rest.begin(), end};
  }

  std::string_view TakeWord() {
    const std::string_view word = Word();
    offset_ += word.size();
    return word;
  }

  bool AtName() const { return text_.substr(offset_ + Word().size()).starts_with(':'); }

  absl::Status Fault(std::string_view cause) const {
    return InvalidArgument("INVALID_MODEL", "line %d: %s",
                           1 + std::ranges::count(text_.substr(0, offset_), '\n'), cause);
  }

  std::string_view text_;
  size_t offset_ = 0;
};

}  // namespace

absl::StatusOr<Document> ParseText(std::string_view text) { return TextParser(text).Parse(); }

}  // namespace orrery::assets::fbx
