#pragma once

#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>

#include <concepts>
#include <limits>
#include <string>

namespace orrery {

// `number` as %g writes it, with more digits where six would read as another number. An error about
// a number just past a limit uses it, or the two would look the same.
template <std::floating_point Number>
std::string NumberText(Number number) {
  for (int digits = 6;; ++digits) {
    std::string text = absl::StrFormat("%.*g", digits, number);
    double read = 0;
    const bool exact = absl::SimpleAtod(text, &read) && static_cast<Number>(read) == number;
    if (exact || digits >= std::numeric_limits<Number>::max_digits10) return text;
  }
}

}  // namespace orrery
