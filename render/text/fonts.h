#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "render/text/lines.h"
#include "sim/math/vectors.h"

struct FT_FaceRec_;     // NOLINT(readability-identifier-naming): FreeType's name.
struct FT_LibraryRec_;  // NOLINT(readability-identifier-naming): FreeType's name.

namespace orrery::render {

// How much of each pixel ink covers, top row first.
struct Coverage {
  glm::ivec2 size{0};
  std::vector<uint8_t> pixels;
};

// A list of fonts, in which each character gets the first that has it. Sizes are in pixels to the
// em. For one thread.
class Fonts {
 public:
  struct Glyph {
    FT_FaceRec_* face = nullptr;
    uint32_t index = 0;      // 0 is the mark of a character that no font has.
    glm::dvec2 position{0};  // From the left end of the baseline, with +Y down.
  };

  struct ShapedLine {
    std::vector<Glyph> glyphs;  // From left to right.
    double width = 0;
  };

  // Fails with NO_FONT, naming the file, unless each is a scalable font.
  static absl::StatusOr<std::unique_ptr<Fonts>> Open(const std::vector<std::string>& files);

  // Of a character by itself.
  double AdvanceOf(char32_t character, int size) const;
  // Orders, joins and spaces a line's characters as their scripts require.
  ShapedLine Shape(const TextLine& line, int size);
  // Adds a line to `out`, with its baseline starting at `origin`. What falls outside is cut off.
  void Draw(const ShapedLine& line, int size, const glm::dvec2& origin, Coverage& out);

 private:
  struct GlyphImage {
    glm::ivec2 offset{0};  // From the glyph's origin to the image's top left.
    Coverage coverage;
  };
  // A face, a glyph's index, a size, and a number of quarter pixels to the right.
  using GlyphKey = std::tuple<FT_FaceRec_*, uint32_t, int, int>;

  Fonts() = default;

  FT_FaceRec_* FaceFor(char32_t character, FT_FaceRec_* previous) const;
  void SetSize(int size);
  const GlyphImage& ImageOf(const GlyphKey& key);

  std::shared_ptr<FT_LibraryRec_> library_;
  std::vector<FT_FaceRec_*> faces_;  // The library owns them.
  int size_ = 0;
  absl::flat_hash_map<GlyphKey, GlyphImage> images_;
  size_t image_bytes_ = 0;
};

}  // namespace orrery::render
