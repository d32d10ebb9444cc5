#include <turbojpeg.h>

#include <memory>
#include <vector>

#include "render/encode/encode.h"
#include "sim/base/check.h"
#include "sim/base/error.h"

namespace orrery::render {
namespace {

// From this quality up, colour keeps its full resolution.
constexpr int kFullChromaQuality = 90;

bool IsOpaque(const std::vector<uint8_t>& rgba) {
  uint8_t alpha = 255;
  for (size_t i = 3; i < rgba.size(); i += 4) alpha &= rgba[i];
  return alpha == 255;
}

// Blends in sRGB, as a browser does, so that it looks like the PNG on a white page.
std::vector<uint8_t> OverWhite(std::vector<uint8_t> rgba) {
  for (size_t i = 0; i < rgba.size(); i += 4) {
    const int alpha = rgba[i + 3];
    for (size_t channel = i; channel < i + 3; ++channel) {
      rgba[channel] = 255 - ((255 - rgba[channel]) * alpha + 127) / 255;
    }
  }
  return rgba;
}

absl::StatusOr<std::string> Compress(const Frame& frame, const uint8_t* rgba, int quality) {
  thread_local const std::unique_ptr<void, int (*)(tjhandle)> compressor(tjInitCompress(),
                                                                         tjDestroy);
  unsigned char* data = nullptr;
  unsigned long size = 0;
  const int result =
      tjCompress2(compressor.get(), rgba, frame.width, 0, frame.height, TJPF_RGBX, &data, &size,
                  quality >= kFullChromaQuality ? TJSAMP_444 : TJSAMP_420, quality, 0);
  const std::unique_ptr<unsigned char, void (*)(unsigned char*)> owner(data, tjFree);
  if (result != 0) {
    return Internal("ENCODING_FAILED", "cannot write a JPEG: %s", tjGetErrorStr2(compressor.get()));
  }
  return std::string(reinterpret_cast<const char*>(data), size);
}

}  // namespace

absl::StatusOr<std::string> EncodeJpeg(const Frame& frame, int quality) {
  ORRERY_CHECK(!frame.rgba.empty());
  if (IsOpaque(frame.rgba)) return Compress(frame, frame.rgba.data(), quality);
  return Compress(frame, OverWhite(frame.rgba).data(), quality);
}

}  // namespace orrery::render
