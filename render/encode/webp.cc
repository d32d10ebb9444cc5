#include "render/encode/webp.h"

#include <webp/encode.h>
#include <webp/mux.h>

#include <algorithm>
#include <cmath>

#include "render/encode/encode.h"
#include "sim/base/check.h"
#include "sim/base/error.h"

namespace orrery::render {
namespace {

// Of libwebp's 0 to 6. The default, 4, takes over twice as long for little gain.
constexpr int kEffort = 2;
// The longest that the format lets a frame last.
constexpr double kMaxFrameMilliseconds = (1 << 24) - 1;

absl::Status Failed(int code) {
  return Internal("ENCODING_FAILED", "cannot write a WebP: libwebp's error %d", code);
}

int Append(const uint8_t* data, size_t size, const WebPPicture* picture) {
  static_cast<std::string*>(picture->custom_ptr)->append(reinterpret_cast<const char*>(data), size);
  return 1;
}

}  // namespace

absl::StatusOr<std::string> EncodeWebp(const Frame& frame, int quality) {
  ORRERY_CHECK(!frame.rgba.empty());
  WebPConfig config;
  WebPPicture picture;
  ORRERY_CHECK(WebPConfigInit(&config) && WebPPictureInit(&picture));
  config.method = kEffort;
  config.quality = static_cast<float>(quality);
  if (quality == kBestImageQuality) ORRERY_CHECK(WebPConfigLosslessPreset(&config, kEffort));

  std::string file;
  picture.use_argb = config.lossless;
  picture.width = frame.width;
  picture.height = frame.height;
  picture.writer = Append;
  picture.custom_ptr = &file;
  const bool written = WebPPictureImportRGBA(&picture, frame.rgba.data(), frame.width * 4) &&
                       WebPEncode(&config, &picture);
  const WebPEncodingError error = picture.error_code;
  WebPPictureFree(&picture);
  if (!written) return Failed(error);
  return file;
}

WebpAnimation::WebpAnimation(double frame_seconds, int quality)
    : frame_seconds_(frame_seconds), quality_(quality), mux_(WebPMuxNew(), WebPMuxDelete) {}

// Each frame replaces the last one whole. libwebp's animation encoder, which looks for differences,
// is several times slower, and leaves trails behind a lossy model on a transparent background.
absl::Status WebpAnimation::Add(const Frame& frame) {
  ORRERY_ASSIGN_OR_RETURN(const std::string still, EncodeWebp(frame, quality_));
  // Rounding the ends, and not the length, keeps a long animation in time.
  const double start = std::round(1000 * frame_seconds_ * frames_);
  const double end = std::round(1000 * frame_seconds_ * ++frames_);
  const WebPMuxFrameInfo info = {
      .bitstream = {reinterpret_cast<const uint8_t*>(still.data()), still.size()},
      .duration = static_cast<int>(std::clamp(end - start, 1.0, kMaxFrameMilliseconds)),
      .id = WEBP_CHUNK_ANMF,
      .dispose_method = WEBP_MUX_DISPOSE_NONE,
      .blend_method = WEBP_MUX_NO_BLEND,
  };
  const WebPMuxError error = WebPMuxPushFrame(mux_.get(), &info, /*copy_data=*/1);
  return error == WEBP_MUX_OK ? absl::OkStatus() : Failed(error);
}

absl::StatusOr<std::string> WebpAnimation::Finish() {
  const WebPMuxAnimParams clear_and_endless = {.bgcolor = 0, .loop_count = 0};
  WebPMuxError error = WebPMuxSetAnimationParams(mux_.get(), &clear_and_endless);
  WebPData data = {};
  if (error == WEBP_MUX_OK) error = WebPMuxAssemble(mux_.get(), &data);
  if (error != WEBP_MUX_OK) return Failed(error);
  std::string file(reinterpret_cast<const char*>(data.bytes), data.size);
  WebPDataClear(&data);
  return file;
}

}  // namespace orrery::render
