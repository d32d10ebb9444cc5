// What is particular to the size, the length and the bitrate of video.

#pragma once

#include <absl/status/status.h>

#include <optional>

#include "render/encode/video/settings.h"
#include "server/host/pictures/spec/file_spec.h"
#include "server/host/pictures/spec/limits.h"

namespace orrery::server {

inline constexpr double kDefaultVideoFps = 30;
inline constexpr double kDefaultClipSeconds = 5;

// The next length of a side that video can have.
int VideoSide(int pixels, const PictureLimits& limits);

// Refuses sides that the encoder does not take, and a file of too many pixels.
absl::Status CheckVideoSize(const FileSpec& file, const PictureLimits& limits);

// Sets the bitrate of a video whose size, rate and length are settled. Other formats take none.
absl::Status SetBitrate(std::optional<int> requested, const PictureLimits& limits, FileSpec& file);

render::VideoSettings VideoSettingsOf(const FileSpec& file);

}  // namespace orrery::server
