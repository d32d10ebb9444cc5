#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <string>

#include "render/encode/video/settings.h"
#include "render/encode/video/yuv.h"
#include "render/frame/frame.h"

class ISVCEncoder;

namespace orrery::render {

// One frame of H.264.
struct AccessUnit {
  std::string bytes;  // NAL units, each after a start code (Annex B).
  // Decoding can start here. Only a key frame carries the parameter sets, and names its codec.
  bool key_frame = false;
  std::string codec;  // As RFC 6381 has it, such as "avc1.64001f".
};

// Encodes frames in order and without delay: each gives one access unit at once, and none refers to
// a later one. The same frames always give the same bytes. One thread uses it at a time.
class H264Encoder {
 public:
  // `settings` are within the limits of settings.h.
  static absl::StatusOr<H264Encoder> Create(const VideoSettings& settings);

  // Sets the picture that the next access units show: a colour frame of the video's size.
  void SetPicture(const Frame& frame) { ConvertToYuv(frame, image_); }
  bool has_picture() const { return !image_.luma.empty(); }

  // If frames really come further apart than the settings say, each then gets more of the bitrate.
  void SetFrameSeconds(double seconds);

  // The first is always a key frame, and later ones only if that is asked for.
  absl::StatusOr<AccessUnit> Encode(bool key_frame);

 private:
  struct Destroy {
    void operator()(ISVCEncoder* encoder) const;
  };

  explicit H264Encoder(const VideoSettings& settings) : settings_(settings) {}

  VideoSettings settings_;
  std::unique_ptr<ISVCEncoder, Destroy> encoder_;
  YuvImage image_;
  int64_t frames_ = 0;
};

}  // namespace orrery::render
