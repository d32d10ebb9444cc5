#pragma once

#include <absl/status/status.h>

#include <cstddef>
#include <optional>
#include <string_view>

namespace orrery::assets {

// A decimal number as any tool writes it, also with a decimal comma. It may be infinite or NaN.
std::optional<double> ParseNumber(std::string_view word);

// Reads a text one word at a time. The text outlives it.
class Words {
 public:
  explicit Words(std::string_view text) : text_(text), rest_(text) {}

  bool AtEnd() { return Peek().empty(); }
  bool AtEndOfLine() const;
  // These give an empty word at the end of the text.
  std::string_view Peek();
  std::string_view Take();
  // What is left of the line, without the space around it.
  std::string_view TakeLine();

  // These move on only if the next word is what they look for. Letter case makes no difference.
  bool Skip(std::string_view keyword);
  std::optional<double> TakeNumber();

  // Of the place that has been reached, from 1.
  ptrdiff_t line() const;
  // An error that names the line and the next word.
  absl::Status Expected(std::string_view what);

 private:
  std::string_view text_;
  std::string_view rest_;
};

}  // namespace orrery::assets
