#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <memory>
#include <span>
#include <vector>

#include "render/encode/encode.h"
#include "sim/base/check.h"
#include "sim/base/error.h"

namespace orrery::render {
namespace {

// ISA-L 2.30 lets its own state's address into the hash table when it starts a long input with no
// history, so the same picture would not always give the same file. This much history prevents it.
constexpr int kPrimerBytes = 4;

// In place of stb's own deflate. ISA-L's first level is five times as quick as libdeflate's, for
// files about a tenth larger. stb frees the result.
unsigned char* Deflate(unsigned char* data, int size, int* compressed_size, int /*level*/) {
  // No match of four bytes takes more than six.
  const uint32_t bound = size + size / 2 + 2 * ISAL_DEF_MAX_HDR_SIZE;
  auto* compressed = static_cast<unsigned char*>(std::malloc(bound));
  if (compressed == nullptr) return nullptr;

  thread_local std::vector<uint8_t> scratch(ISAL_DEF_LVL1_DEFAULT);
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_init(stream.get());
  stream->level = 1;
  stream->level_buf = scratch.data();
  stream->level_buf_size = scratch.size();
  stream->gzip_flag = IGZIP_ZLIB;
  stream->next_in = data;
  stream->next_out = compressed;
  stream->avail_out = bound;

  stream->avail_in = kPrimerBytes;
  stream->flush = SYNC_FLUSH;
  ORRERY_CHECK(isal_deflate(stream.get()) == COMP_OK);
  stream->avail_in = size - kPrimerBytes;  // One pixel has five.
  stream->flush = NO_FLUSH;
  stream->end_of_stream = 1;
  ORRERY_CHECK(isal_deflate(stream.get()) == COMP_OK && stream->internal_state.state == ZSTATE_END);
  *compressed_size = static_cast<int>(stream->total_out);
  return compressed;
}

}  // namespace
}  // namespace orrery::render

// stb's settings are globals. A static copy keeps ours apart from those of any other user.
#define STB_IMAGE_WRITE_STATIC
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STBI_WRITE_NO_STDIO
#define STBIW_ZLIB_COMPRESS orrery::render::Deflate
#define STBIW_CRC32(data, size) crc32_gzip_refl(0, data, size)
#include <stb_image_write.h>

namespace orrery::render {
namespace {

constexpr uint32_t kLargestInRgb = 0xffffff;

absl::StatusOr<std::string> WritePng(const Frame& frame, std::span<const uint8_t> rgba) {
  // Left alone, stb tries five filters on every row. "Up" is the quickest, and suits smooth
  // shading.
  [[maybe_unused]] static const int kFilter = stbi_write_force_png_filter = 2;

  std::string file;
  const auto keep = [](void* out, void* data, int size) {
    static_cast<std::string*>(out)->assign(static_cast<const char*>(data), size);
  };
  if (stbi_write_png_to_func(keep, &file, frame.width, frame.height, 4, rgba.data(), 0) == 0) {
    return Internal("ENCODING_FAILED", "there is no memory for a PNG of %d x %d", frame.width,
                    frame.height);
  }
  return file;
}

template <typename Pixel, typename ToNumber>
std::vector<uint8_t> NumbersAsRgba(const std::vector<Pixel>& pixels, ToNumber to_number) {
  std::vector<uint8_t> rgba(pixels.size() * 4);
  for (size_t i = 0; i < pixels.size(); ++i) {
    const uint32_t number = to_number(pixels[i]);
    rgba[4 * i] = number >> 16;
    rgba[4 * i + 1] = number >> 8;
    rgba[4 * i + 2] = number;
    rgba[4 * i + 3] = number != 0 ? 255 : 0;
  }
  return rgba;
}

uint32_t Millimetres(float metres) {
  if (metres <= 0) return 0;
  return static_cast<uint32_t>(std::clamp<double>(std::round(metres * 1000.0), 1, kLargestInRgb));
}

}  // namespace

absl::StatusOr<std::string> EncodePng(const Frame& frame) {
  if (!frame.depth.empty()) return WritePng(frame, NumbersAsRgba(frame.depth, Millimetres));
  if (frame.ids.empty()) return WritePng(frame, frame.rgba);

  if (const uint64_t id = std::ranges::max(frame.ids); id > kLargestInRgb) {
    return FailedPrecondition("ID_TOO_LARGE",
                              "format: the id %d does not fit the 24 bits of a PNG; use NPY", id);
  }
  return WritePng(frame,
                  NumbersAsRgba(frame.ids, [](uint64_t id) { return static_cast<uint32_t>(id); }));
}

}  // namespace orrery::render
