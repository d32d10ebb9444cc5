#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace orrery::server {

// The models that a token is for: its `models` claim. In a pattern, * stands for any text.
struct ModelPatterns {
  bool limited() const { return patterns.has_value(); }

  // `name` may be a pattern too. The answer is then true only if all that it matches is covered.
  bool Covers(std::string_view name) const;

  // A text that differs whenever the patterns do.
  std::string Key() const;

  bool operator==(const ModelPatterns&) const = default;

  std::optional<std::vector<std::string>> patterns;  // Absent: all models. Empty: none.
};

}  // namespace orrery::server
