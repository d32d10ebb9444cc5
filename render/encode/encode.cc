#include "render/encode/encode.h"

#include "sim/base/check.h"

namespace orrery::render {

std::string_view ContentTypeOf(Format format) {
  switch (format) {
    case Format::kPng:
      return "image/png";
    case Format::kJpeg:
      return "image/jpeg";
    case Format::kWebp:
      return "image/webp";
    case Format::kH264:
      return "video/h264";
    case Format::kMp4:
      return "video/mp4";
    case Format::kNpy:
      break;
  }
  return "application/x-npy";
}

absl::StatusOr<std::string> Encode(const Frame& frame, Format format, int quality) {
  switch (format) {
    case Format::kPng:
      return EncodePng(frame);
    case Format::kJpeg:
      return EncodeJpeg(frame, quality);
    case Format::kWebp:
      return EncodeWebp(frame, quality);
    case Format::kNpy:
    case Format::kH264:
    case Format::kMp4:
      break;
  }
  ORRERY_CHECK(!IsVideo(format));
  return EncodeNpy(frame);
}

}  // namespace orrery::render
