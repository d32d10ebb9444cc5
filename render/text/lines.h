#pragma once

#include <absl/functional/function_ref.h>

#include <string>
#include <string_view>
#include <vector>

namespace orrery::render {

struct TextLine {
  bool operator==(const TextLine&) const = default;

  std::u32string characters;
  bool right_to_left = false;  // Its paragraph's first letter is of such a script.
};

// Breaks UTF-8 at its line breaks, and then at spaces where a line would be wider than `max_width`.
// A word that is wider still is broken anywhere. If there would be more than `max_lines`, the last
// ends with an ellipsis. Other control characters become spaces, and invalid bytes U+FFFD.
std::vector<TextLine> BreakIntoLines(std::string_view text, int max_lines, double max_width,
                                     absl::FunctionRef<double(char32_t)> advance_of);

}  // namespace orrery::render
