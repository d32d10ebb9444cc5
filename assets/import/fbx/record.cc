#include "assets/import/fbx/record.h"

#include <algorithm>

namespace orrery::assets::fbx {

const Record& Record::operator[](std::string_view child) const {
  static const Record kAbsent;
  const auto found = std::ranges::find(children, child, &Record::name);
  return found == children.end() ? kAbsent : *found;
}

double Record::Number(size_t index, double fallback) const {
  if (index >= values.size()) return fallback;
  if (const auto* whole = std::get_if<int64_t>(&values[index])) return static_cast<double>(*whole);
  if (const auto* real = std::get_if<double>(&values[index])) return *real;
  return fallback;
}

std::string_view Record::Text(size_t index) const {
  const auto* text = index < values.size() ? std::get_if<std::string>(&values[index]) : nullptr;
  return text ? *text : std::string_view();
}

std::vector<double> Record::Numbers() const {
  std::vector<double> numbers;
  for (size_t i = 0; i < values.size(); ++i) {
    if (const auto* array = std::get_if<std::vector<double>>(&values[i])) return *array;
    numbers.push_back(Number(i));
  }
  return numbers;
}

}  // namespace orrery::assets::fbx
