#pragma once

namespace orrery::render {

// What the encoder takes. The sides must also be even, because colour has half their resolution.
inline constexpr int kMinVideoSide = 16;
inline constexpr int kMacroblockSide = 16;
inline constexpr int kMaxVideoMacroblocks = 36'864;  // As in 4096 x 2304: H.264's level 5.2.
inline constexpr int kMinBitrate = 10'000;
inline constexpr int kMaxBitrate = 100'000'000;

// Seeking, and a viewer that has fallen behind, wait this long for a key frame at most.
inline constexpr double kKeyFrameSeconds = 2;

struct VideoSettings {
  int width = 0;
  int height = 0;
  double frame_seconds = 0;
  int bitrate = 0;  // Bits a second.
};

}  // namespace orrery::render
