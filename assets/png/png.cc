#include "assets/png/png.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include <cstdlib>
#include <memory>
#include <vector>

#include "sim/base/check.h"
#include "sim/base/error.h"

namespace orrery::assets {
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
}  // namespace orrery::assets

// stb's settings are globals. A static copy keeps ours apart from those of any other user.
#define STB_IMAGE_WRITE_STATIC
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STBI_WRITE_NO_STDIO
#define STBIW_ZLIB_COMPRESS orrery::assets::Deflate
#define STBIW_CRC32(data, size) crc32_gzip_refl(0, data, size)
#include <stb_image_write.h>

namespace orrery::assets {

absl::StatusOr<std::string> EncodePng(int width, int height, std::span<const uint8_t> rgba) {
  // Left alone, stb tries five filters on every row. "Up" is the quickest, and suits smooth
  // shading.
  [[maybe_unused]] static const int kFilter = stbi_write_force_png_filter = 2;

  std::string file;
  const auto keep = [](void* out, void* data, int size) {
    static_cast<std::string*>(out)->assign(static_cast<const char*>(data), size);
  };
  if (stbi_write_png_to_func(keep, &file, width, height, 4, rgba.data(), 0) == 0) {
    return Internal("ENCODING_FAILED", "there is no memory for a PNG of %d x %d", width, height);
  }
  return file;
}

}  // namespace orrery::assets
