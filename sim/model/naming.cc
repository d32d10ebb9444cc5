#include "sim/model/naming.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <charconv>

#include "sim/base/text.h"
#include "sim/model/rig.h"

namespace orrery {

int MakeUnique(std::vector<std::string>& names, std::string_view kind) {
  // Authors' names are all reserved first, so that an invented one never displaces them.
  absl::flat_hash_map<std::string, int> last_suffixes;
  std::vector<size_t> unnamed;
  for (size_t i = 0; i < names.size(); ++i) {
    names[i] = ValidUtf8(names[i]);
    if (names[i].empty() || !last_suffixes.try_emplace(names[i], 0).second) unnamed.push_back(i);
  }

  int repeats = 0;
  for (const size_t i : unnamed) {
    repeats += names[i].empty() ? 0 : 1;
    const std::string stem = names[i].empty() ? absl::StrCat(ToAbsl(kind), i) : names[i];
    names[i] = stem;
    while (!last_suffixes.try_emplace(names[i], 0).second) {
      names[i] = absl::StrCat(stem, ".", ++last_suffixes[stem]);
    }
  }
  return repeats;
}

int NodeOfMorph(const Skeleton& skeleton, int morph) {
  const auto after = std::ranges::upper_bound(skeleton.morph_ranges, morph, {}, &MorphRange::first);
  return static_cast<int>(after - skeleton.morph_ranges.begin()) - 1;
}

std::optional<int> MorphNamed(const Skeleton& skeleton, int node, std::string_view target) {
  const MorphRange range = skeleton.morph_ranges[node];
  for (int morph = range.first; morph < range.first + range.count; ++morph) {
    if (skeleton.morph_names[morph] == target) return morph;
  }
  return std::nullopt;
}

std::optional<int> ParseIndex(std::string_view text, size_t count) {
  size_t index = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), index);
  if (error != std::errc() || end != text.data() + text.size() || index >= count) return {};
  return static_cast<int>(index);
}

std::string ListNames(size_t count, absl::FunctionRef<std::string(int)> name_at) {
  constexpr size_t kShown = 6;
  if (count == 0) return "it has none";
  std::string list = "it has ";
  for (size_t i = 0; i < std::min(count, kShown); ++i) {
    absl::StrAppend(&list, i == 0 ? "" : ", ", name_at(static_cast<int>(i)));
  }
  if (count > kShown) absl::StrAppend(&list, " and ", count - kShown, " more");
  return list;
}

}  // namespace orrery
