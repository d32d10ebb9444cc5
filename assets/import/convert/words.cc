#include "assets/import/convert/words.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <limits>
#include <string>

#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery::assets {

std::optional<double> ParseNumber(std::string_view word) {
  double number = 0;
  if (absl::SimpleAtod(ToAbsl(word), &number)) return number;
  // Windows prints "1.#QNAN" and "-1.#IND".
  if (absl::StrContains(ToAbsl(word), "1.#")) return std::numeric_limits<double>::quiet_NaN();
  std::string with_point(word);
  std::ranges::replace(with_point, ',', '.');
  return absl::SimpleAtod(with_point, &number) ? std::optional(number) : std::nullopt;
}

bool Words::AtEndOfLine() const {
  const auto next = std::ranges::find_if(
      rest_, [](char letter) { return letter == '\n' || !absl::ascii_isspace(letter); });
  return next == rest_.end() || *next == '\n';
}

std::string_view Words::Peek() {
  rest_ = ToStd(absl::StripLeadingAsciiWhitespace(ToAbsl(rest_)));
  return {rest_.begin(), std::ranges::find_if(rest_, absl::ascii_isspace)};
}

std::string_view Words::Take() {
  const std::string_view word = Peek();
  rest_.remove_prefix(word.size());
  return word;
}

std::string_view Words::TakeLine() {
  const std::string_view line = rest_.substr(0, rest_.find('\n'));
  rest_.remove_prefix(line.size());
  return ToStd(absl::StripAsciiWhitespace(ToAbsl(line)));
}

bool Words::Skip(std::string_view keyword) {
  if (!absl::EqualsIgnoreCase(ToAbsl(Peek()), ToAbsl(keyword))) return false;
  rest_.remove_prefix(keyword.size());
  return true;
}

std::optional<double> Words::TakeNumber() {
  const std::string_view word = Peek();
  const std::optional<double> number = ParseNumber(word);
  if (number) rest_.remove_prefix(word.size());
  return number;
}

ptrdiff_t Words::line() const {
  return 1 + std::ranges::count(text_.substr(0, text_.size() - rest_.size()), '\n');
}

absl::Status Words::Expected(std::string_view what) {
  const std::string_view word = Peek();
  return InvalidArgument("INVALID_MODEL", "line %d: %s was expected, and not %s", line(), what,
                         word.empty() ? "the end of the file" : Quoted(word));
}

}  // namespace orrery::assets
