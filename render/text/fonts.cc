#include "render/text/fonts.h"

#include <freetype/freetype.h>
#include <freetype/ftadvanc.h>
#include <freetype/ftoutln.h>
#include <hb.h>
#include <raqm.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "sim/base/error.h"

namespace orrery::render {
namespace {

constexpr size_t kMostGlyphBytes = size_t{4} << 20;
constexpr double kUnitsInPixel = 64;  // Of FreeType's and Raqm's lengths.
constexpr int kSubpixels = 4;

// Spaces, punctuation and marks belong to whichever script is around them.
bool HasOwnScript(char32_t character) {
  const hb_script_t script = hb_unicode_script(hb_unicode_funcs_get_default(), character);
  return script != HB_SCRIPT_COMMON && script != HB_SCRIPT_INHERITED;
}

void AddCoverage(const Coverage& image, const glm::ivec2& corner, Coverage& out) {
  const glm::ivec2 first = glm::max(-corner, 0);
  const glm::ivec2 last = glm::min(image.size, out.size - corner);
  for (int y = first.y; y < last.y; ++y) {
    for (int x = first.x; x < last.x; ++x) {
      uint8_t& pixel = out.pixels[(corner.y + y) * out.size.x + corner.x + x];
      pixel = std::min(255, pixel + image.pixels[y * image.size.x + x]);
    }
  }
}

}  // namespace

absl::StatusOr<std::unique_ptr<Fonts>> Fonts::Open(const std::vector<std::string>& files) {
  FT_Library library = nullptr;
  if (files.empty() || FT_Init_FreeType(&library) != 0) {
    return FailedPrecondition("NO_FONT", "text cannot be drawn without a font; give --font");
  }
  std::unique_ptr<Fonts> fonts(new Fonts);
  fonts->library_ = {library, FT_Done_FreeType};
  for (const std::string& file : files) {
    FT_Face face = nullptr;
    if (FT_New_Face(library, file.c_str(), 0, &face) != 0 || !FT_IS_SCALABLE(face)) {
      return FailedPrecondition("NO_FONT",
                                "text cannot be drawn, because %s is missing or is no scalable "
                                "font; install fonts-dejavu-core, or give another --font",
                                Quoted(file));
    }
    fonts->faces_.push_back(face);
  }
  return fonts;
}

double Fonts::AdvanceOf(char32_t character, int size) const {
  FT_Face face = FaceFor(character, nullptr);
  FT_Fixed units = 0;
  FT_Get_Advance(face, FT_Get_Char_Index(face, character), FT_LOAD_NO_SCALE, &units);
  return static_cast<double>(units) * size / face->units_per_EM;
}

// Raqm splits the line by direction, script and font, and has HarfBuzz shape each run.
Fonts::ShapedLine Fonts::Shape(const TextLine& line, int size) {
  if (line.characters.empty()) return {};
  SetSize(size);
  const std::vector<uint32_t> codes(line.characters.begin(), line.characters.end());
  const std::unique_ptr<raqm_t, void (*)(raqm_t*)> layout(raqm_create(), raqm_destroy);
  raqm_set_text(layout.get(), codes.data(), codes.size());
  raqm_set_par_direction(layout.get(),
                         line.right_to_left ? RAQM_DIRECTION_RTL : RAQM_DIRECTION_LTR);
  FT_Face face = nullptr;
  for (size_t i = 0; i < codes.size(); ++i) {
    face = FaceFor(codes[i], face);
    raqm_set_freetype_face_range(layout.get(), face, i, 1);
  }
  if (!raqm_layout(layout.get())) return {};

  size_t count = 0;
  const raqm_glyph_t* const glyphs = raqm_get_glyphs(layout.get(), &count);
  ShapedLine shaped;
  for (const raqm_glyph_t& glyph : std::span(glyphs, count)) {
    const glm::dvec2 offset = glm::dvec2(glyph.x_offset, -glyph.y_offset) / kUnitsInPixel;
    shaped.glyphs.push_back({glyph.ftface, glyph.index, glm::dvec2(shaped.width, 0) + offset});
    shaped.width += glyph.x_advance / kUnitsInPixel;
  }
  return shaped;
}

void Fonts::Draw(const ShapedLine& line, int size, const glm::dvec2& origin, Coverage& out) {
  for (const Glyph& glyph : line.glyphs) {
    const glm::dvec2 at = origin + glyph.position;
    const double column = std::floor(at.x);
    const int subpixel = static_cast<int>((at.x - column) * kSubpixels);
    const GlyphImage& image = ImageOf({glyph.face, glyph.index, size, subpixel});
    AddCoverage(image.coverage, glm::ivec2(column, std::round(at.y)) + image.offset, out);
  }
}

FT_Face Fonts::FaceFor(char32_t character, FT_Face previous) const {
  const auto has = [&](FT_Face face) { return FT_Get_Char_Index(face, character) != 0; };
  if (previous != nullptr && !HasOwnScript(character) && has(previous)) return previous;
  const auto found = std::ranges::find_if(faces_, has);
  if (found != faces_.end()) return *found;
  return previous != nullptr ? previous : faces_.front();
}

void Fonts::SetSize(int size) {
  if (size == size_) return;
  size_ = size;
  for (FT_Face face : faces_) FT_Set_Pixel_Sizes(face, 0, size);
}

// A glyph that FreeType cannot draw is blank.
const Fonts::GlyphImage& Fonts::ImageOf(const GlyphKey& key) {
  if (const auto found = images_.find(key); found != images_.end()) return found->second;
  if (image_bytes_ > kMostGlyphBytes) {
    images_.clear();
    image_bytes_ = 0;
  }
  GlyphImage& image = images_[key];
  image_bytes_ += sizeof(GlyphKey) + sizeof(GlyphImage);

  const auto& [face, index, size, subpixel] = key;
  SetSize(size);
  // Light hinting sharpens small text vertically, and leaves the spacing as it was shaped.
  if (FT_Load_Glyph(face, index, FT_LOAD_NO_BITMAP | FT_LOAD_TARGET_LIGHT) != 0) return image;
  FT_Outline_Translate(&face->glyph->outline, std::lround(subpixel * kUnitsInPixel / kSubpixels),
                       0);
  if (FT_Render_Glyph(face->glyph, FT_RENDER_MODE_NORMAL) != 0) return image;

  const FT_Bitmap& bitmap = face->glyph->bitmap;
  image.offset = {face->glyph->bitmap_left, -face->glyph->bitmap_top};
  image.coverage.size = {bitmap.width, bitmap.rows};
  for (int y = 0; y < image.coverage.size.y; ++y) {
    const uint8_t* const row = bitmap.buffer + y * bitmap.pitch;
    image.coverage.pixels.insert(image.coverage.pixels.end(), row, row + bitmap.width);
  }
  image_bytes_ += image.coverage.pixels.size();
  return image;
}

}  // namespace orrery::render
