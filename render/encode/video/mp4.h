// MP4 with one track of H.264, whose frames are shown in the order of their decoding. In both
// classes, the first access unit must be a key frame.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "render/encode/video/nal.h"
#include "render/encode/video/settings.h"

namespace orrery::render {

// A whole file of under 4 GiB. Its index comes first, so a player starts while it downloads.
class Mp4File {
 public:
  explicit Mp4File(const VideoSettings& settings) : settings_(settings) {}

  void Add(std::string_view access_unit, bool key_frame);

  // After at least one frame.
  std::string Finish() const;

 private:
  std::string SampleTables(uint32_t data_offset) const;

  VideoSettings settings_;
  ParameterSets parameter_sets_;
  std::string samples_;
  std::vector<uint32_t> sample_sizes_;
  std::vector<uint32_t> key_frames_;  // Their numbers, from 1.
};

// A file without an end, in which each frame is a fragment of its own.
class Mp4Fragments {
 public:
  explicit Mp4Fragments(const VideoSettings& settings) : settings_(settings) {}

  // The file's next bytes. The frame starts where the last one ended, and lasts for `periods` times
  // the settings' frame_seconds. The first also brings the initialisation segment.
  std::string Next(std::string_view access_unit, bool key_frame, int periods);

 private:
  VideoSettings settings_;
  ParameterSets parameter_sets_;
  uint64_t fragments_ = 0;
  uint64_t periods_ = 0;  // Of all fragments so far.
};

}  // namespace orrery::render
