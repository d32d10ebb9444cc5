#include "render/encode/video/nal.h"

namespace orrery::render {
namespace {

constexpr std::string_view kStartCode("\0\0\1", 3);
constexpr int kTypeMask = 0x1f;
constexpr int kSequenceParameterSet = 7;
constexpr int kPictureParameterSet = 8;

}  // namespace

std::vector<std::string_view> NalUnitsOf(std::string_view access_unit) {
  std::vector<std::string_view> units;
  for (size_t code = access_unit.find(kStartCode); code != std::string_view::npos;) {
    const size_t start = code + kStartCode.size();
    code = access_unit.find(kStartCode, start);
    std::string_view unit = access_unit.substr(start, code - start);
    // No unit ends with a zero, so that belongs to a start code of four bytes.
    while (unit.ends_with('\0')) unit.remove_suffix(1);
    if (!unit.empty()) units.push_back(unit);
  }
  return units;
}

ParameterSets ParameterSets::Of(std::string_view access_unit) {
  ParameterSets sets;
  for (const std::string_view unit : NalUnitsOf(access_unit)) {
    if ((unit[0] & kTypeMask) == kSequenceParameterSet) sets.sequence = unit;
    if ((unit[0] & kTypeMask) == kPictureParameterSet) sets.picture = unit;
  }
  return sets;
}

std::string ParameterSets::ProfileAndLevel() const {
  return sequence.size() >= 4 ? sequence.substr(1, 3) : std::string(3, '\0');
}

}  // namespace orrery::render
