// The NAL units of an H.264 access unit. Any bytes are safe to give to these.

#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace orrery::render {

// Without their start codes. None is empty.
std::vector<std::string_view> NalUnitsOf(std::string_view access_unit);

// The NAL units that describe a video to its decoder.
struct ParameterSets {
  // Both are empty unless `access_unit` is a key frame.
  static ParameterSets Of(std::string_view access_unit);

  // Three bytes: the profile, its constraints and the level.
  std::string ProfileAndLevel() const;

  std::string sequence;
  std::string picture;
};

}  // namespace orrery::render
