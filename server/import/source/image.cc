#include "server/import/source/image.h"

#include <stb_image.h>
#include <webp/decode.h>

#include <cerrno>
#include <climits>
#include <memory>

#include "sim/base/error.h"

namespace orrery::server {
namespace {

absl::Status CheckSize(const Image& image) {
  if (image.width >= 1 && image.height >= 1 && image.width <= kMaxImageSide &&
      image.height <= kMaxImageSide) {
    return absl::OkStatus();
  }
  return InvalidArgument("BAD_IMAGE", "it is %d x %d pixels, and a side must be from 1 to %d",
                         image.width, image.height, kMaxImageSide);
}

absl::Status Damaged() { return InvalidArgument("BAD_IMAGE", "it is damaged or cut short"); }

size_t ByteCount(const Image& image) { return size_t{4} * image.width * image.height; }

}  // namespace

absl::StatusOr<Image> DecodeImage(std::string_view bytes) {
  if (bytes.size() > INT_MAX) return InvalidArgument("BAD_IMAGE", "it is larger than 2 GiB");
  const auto* data = reinterpret_cast<const uint8_t*>(bytes.data());
  const int size = static_cast<int>(bytes.size());
  Image image;

  if (bytes.starts_with("RIFF") && WebPGetInfo(data, size, &image.width, &image.height) != 0) {
    ORRERY_RETURN_IF_ERROR(CheckSize(image));
    image.rgba.resize(ByteCount(image));
    if (!WebPDecodeRGBAInto(data, size, image.rgba.data(), image.rgba.size(), 4 * image.width)) {
      return Damaged();
    }
    return image;
  }

  int channels = 0;
  if (stbi_info_from_memory(data, size, &image.width, &image.height, &channels) == 0) {
    return InvalidArgument("BAD_IMAGE",
                           "it is not a readable PNG, JPEG, WebP, BMP, TGA, GIF, PSD or PNM image");
  }
  image.height = std::abs(image.height);  // A BMP stored top row first has a negative height.
  ORRERY_RETURN_IF_ERROR(CheckSize(image));
  errno = 0;
  const std::unique_ptr<uint8_t, void (*)(void*)> pixels(
      stbi_load_from_memory(data, size, &image.width, &image.height, &channels, 4),
      stbi_image_free);
  if (pixels == nullptr && errno == ENOMEM) {
    return ResourceExhausted("BAD_IMAGE", "it needs more memory than --max-import-memory-mb");
  }
  if (pixels == nullptr) return Damaged();
  image.rgba.assign(pixels.get(), pixels.get() + ByteCount(image));
  if (bytes.starts_with("\x89PNG") || bytes.starts_with("\xFF\xD8\xFF")) image.file = bytes;
  return image;
}

}  // namespace orrery::server
