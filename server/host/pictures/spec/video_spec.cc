#include "server/host/pictures/spec/video_spec.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "server/host/pictures/spec/picture_spec.h"
#include "sim/base/error.h"
#include "sim/base/sizes.h"

namespace orrery::server {
namespace {

// More pixels or frames resemble each other more, so the bitrate grows more slowly than they do.
double UsualBitrate(const FileSpec& file) {
  constexpr double kBitrateAt720p = 4e6;
  constexpr double kPixelRateAt720p = 1280 * 720 * 30;
  const double pixel_rate = file.width * (file.height / *file.frame_seconds);
  const double live = kBitrateAt720p * std::pow(pixel_rate / kPixelRateAt720p, 0.75);
  return file.format == render::Format::kMp4 ? 2 * live : live;
}

int64_t Macroblocks(int side) {
  return (side + render::kMacroblockSide - 1) / render::kMacroblockSide;
}

}  // namespace

int VideoSide(int pixels, const PictureLimits& limits) {
  const int even = pixels + pixels % 2;
  return std::max(even > limits.max_side ? even - 2 : even, render::kMinVideoSide);
}

absl::Status CheckVideoSize(const FileSpec& file, const PictureLimits& limits) {
  if (file.width != VideoSide(file.width, limits) ||
      file.height != VideoSide(file.height, limits)) {
    return InvalidArgument("PICTURE_SIZE",
                           "width and height are %d and %d; a video's are even, and at least %d",
                           file.width, file.height, render::kMinVideoSide);
  }
  if (Macroblocks(file.width) * Macroblocks(file.height) > render::kMaxVideoMacroblocks) {
    return InvalidArgument("PICTURE_TOO_LARGE",
                           "width and height are %d and %d; H.264 takes as many pixels as 4096 x "
                           "2304 at most",
                           file.width, file.height);
  }
  return CheckLimit("width x height x frames", file.pixels(), limits.max_clip_pixels,
                    "--max-clip-pixels");
}

absl::Status SetBitrate(std::optional<int> requested, const PictureLimits& limits, FileSpec& file) {
  if (!file.video()) {
    if (!requested) return absl::OkStatus();
    return InvalidArgument("CONFLICTING_FIELDS", "bitrate is for video; leave it out");
  }
  if (requested && (*requested < render::kMinBitrate || *requested > render::kMaxBitrate)) {
    return InvalidArgument("INVALID_NUMBER",
                           "bitrate is %d; it is in bits a second, and must be from %d to %d",
                           *requested, render::kMinBitrate, render::kMaxBitrate);
  }
  const double seconds = file.frames * *file.frame_seconds;
  const double most = file.format == render::Format::kMp4 ? 8.0 * limits.max_clip_bytes / seconds
                                                          : render::kMaxBitrate;
  file.bitrate = requested.value_or(static_cast<int>(std::clamp<double>(
      std::min(UsualBitrate(file), most), render::kMinBitrate, render::kMaxBitrate)));
  if (file.bitrate <= most) return absl::OkStatus();
  return InvalidArgument("PICTURE_TOO_LARGE",
                         "%g seconds at a bitrate of %d take more than %s (--max-clip-bytes)",
                         seconds, file.bitrate, SizeText(limits.max_clip_bytes));
}

render::VideoSettings VideoSettingsOf(const FileSpec& file) {
  return {file.width, file.height, *file.frame_seconds, file.bitrate};
}

}  // namespace orrery::server
