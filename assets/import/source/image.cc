#include "assets/import/source/image.h"

#include <stb_image.h>
#include <webp/decode.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <memory>

#include "sim/base/error.h"
#include "sim/base/sizes.h"

namespace orrery::assets {
namespace {

absl::Status Damaged() { return InvalidArgument("BAD_IMAGE", "it is damaged or cut short"); }

size_t ByteCount(const Image& image) { return size_t{4} * image.width * image.height; }

const uint8_t* DataOf(std::string_view bytes) {
  return reinterpret_cast<const uint8_t*>(bytes.data());
}

bool IsWebp(std::string_view bytes) { return bytes.starts_with("RIFF"); }

// An image with only its size.
absl::StatusOr<Image> ReadHeader(std::string_view bytes) {
  if (bytes.size() > INT_MAX) return InvalidArgument("BAD_IMAGE", "it is larger than 2 GiB");
  Image image;
  int channels = 0;
  const int known = IsWebp(bytes)
                        ? WebPGetInfo(DataOf(bytes), bytes.size(), &image.width, &image.height)
                        : stbi_info_from_memory(DataOf(bytes), static_cast<int>(bytes.size()),
                                                &image.width, &image.height, &channels);
  if (known == 0) {
    return InvalidArgument("BAD_IMAGE",
                           "it is not a readable PNG, JPEG, WebP, BMP, TGA, GIF, PSD or PNM image");
  }
  // A BMP stored top row first has a negative height.
  if (image.height != INT_MIN) image.height = std::abs(image.height);
  if (image.width < 1 || image.height < 1) return Damaged();
  return image;
}

}  // namespace

absl::StatusOr<Image> DecodeImage(std::string_view bytes) {
  ORRERY_ASSIGN_OR_RETURN(Image image, ReadHeader(bytes));
  if (IsWebp(bytes)) {
    image.rgba.resize(ByteCount(image));
    if (!WebPDecodeRGBAInto(DataOf(bytes), bytes.size(), image.rgba.data(), image.rgba.size(),
                            4 * image.width)) {
      return Damaged();
    }
    return image;
  }

  int channels = 0;
  errno = 0;
  const std::unique_ptr<uint8_t, void (*)(void*)> pixels(
      stbi_load_from_memory(DataOf(bytes), static_cast<int>(bytes.size()), &image.width,
                            &image.height, &channels, 4),
      stbi_image_free);
  if (pixels == nullptr && errno == ENOMEM) {
    return ResourceExhausted("BAD_IMAGE", "it needs more memory than --max-import-memory-bytes");
  }
  if (pixels == nullptr) return Damaged();
  image.rgba.assign(pixels.get(), pixels.get() + ByteCount(image));
  if (bytes.starts_with("\x89PNG") || bytes.starts_with("\xFF\xD8\xFF")) image.file = bytes;
  return image;
}

absl::StatusOr<Image> TextureDecoder::Decode(std::string_view label, std::string_view bytes) {
  ORRERY_ASSIGN_OR_RETURN(const Image header, ReadHeader(bytes));
  refusal_.Update(Admit(label, header));
  if (!refusal_.ok()) return refusal_;
  return DecodeImage(bytes);
}

absl::Status TextureDecoder::Admit(std::string_view label, const Image& header) {
  if (std::max(header.width, header.height) > limits_.max_texture_side) {
    return ResourceExhausted("TEXTURE_TOO_LARGE",
                             "texture %s is %d x %d pixels, and the most for a side is %d; shrink "
                             "it, or raise --max-texture-side",
                             label, header.width, header.height, limits_.max_texture_side);
  }
  decoded_bytes_ += ByteCount(header);
  if (decoded_bytes_ <= limits_.max_texture_bytes) return absl::OkStatus();
  return ResourceExhausted("TEXTURE_TOO_LARGE",
                           "with %s, the textures decode to more than %s; shrink them, or "
                           "raise --max-texture-bytes",
                           label, SizeText(limits_.max_texture_bytes));
}

}  // namespace orrery::assets
