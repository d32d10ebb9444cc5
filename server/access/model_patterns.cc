#include "server/access/model_patterns.h"

#include <absl/strings/str_cat.h>

#include <algorithm>

namespace orrery::server {
namespace {

// fnmatch would give ? and [ a meaning too, and a ? would then cover the * of a wider pattern.
bool MatchesPattern(std::string_view pattern, std::string_view name) {
  size_t star = pattern.find('*');
  if (star == std::string_view::npos) return name == pattern;
  if (!name.starts_with(pattern.substr(0, star))) return false;
  name.remove_prefix(star);
  while (true) {
    pattern.remove_prefix(star + 1);
    star = pattern.find('*');
    if (star == std::string_view::npos) return name.ends_with(pattern);
    const size_t found = name.find(pattern.substr(0, star));
    if (found == std::string_view::npos) return false;
    name.remove_prefix(found + star);
  }
}

}  // namespace

bool ModelPatterns::Covers(std::string_view name) const {
  return !patterns || std::ranges::any_of(*patterns, [&](const std::string& pattern) {
    return MatchesPattern(pattern, name);
  });
}

std::string ModelPatterns::Key() const {
  if (!patterns) return "";
  std::string key = "models";
  for (const std::string& pattern : *patterns)
    absl::StrAppend(&key, " ", pattern.size(), ":", pattern);
  return key;
}

}  // namespace orrery::server
