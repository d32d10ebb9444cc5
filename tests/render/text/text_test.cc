#include <gmock/gmock.h>

#include <algorithm>

#include "render/gl/renderer.h"
#include "render/text/layout.h"
#include "sim/base/random.h"
#include "tests/support/matchers.h"

namespace orrery::render {
namespace {

using testing::ElementsAre;

std::unique_ptr<Fonts> UsualFonts() { return Fonts::Open(Renderer::Options().fonts).value(); }

// Every character is one wide, but for the combining acute accent.
std::vector<std::u32string> Lines(std::string_view text, double width, int max_lines = 8) {
  std::vector<std::u32string> lines;
  for (const TextLine& line : BreakIntoLines(text, max_lines, width,
                                             [](char32_t code) { return code == 0x301 ? 0 : 1; })) {
    lines.push_back(line.characters);
  }
  return lines;
}

std::vector<uint32_t> GlyphsOf(Fonts& fonts, std::string_view text) {
  const std::vector<TextLine> lines = BreakIntoLines(text, 1, 1e9, [](char32_t) { return 1; });
  std::vector<uint32_t> glyphs;
  for (const Fonts::Glyph& glyph : fonts.Shape(lines.at(0), 16).glyphs)
    glyphs.push_back(glyph.index);
  return glyphs;
}

TEST(Lines, BreakAtLineBreaksThenSpacesThenAnywhere) {
  EXPECT_THAT(Lines("a\nb\r\nc\r\rd", 9), ElementsAre(U"a", U"b", U"c", U"", U"d"));
  EXPECT_THAT(Lines("one two  three", 7), ElementsAre(U"one two", U"three"));
  EXPECT_THAT(Lines("abcdefg", 3), ElementsAre(U"abc", U"def", U"g"));
  EXPECT_THAT(Lines("abe\u0301d", 3), ElementsAre(U"abe\u0301", U"d"));
  EXPECT_THAT(Lines("abcdefg", 3, 2), ElementsAre(U"abc", U"de…"));
  EXPECT_THAT(Lines("ab", -5), ElementsAre(U"a", U"b"));
}

TEST(Lines, HoldOnlyText) {
  EXPECT_THAT(Lines("<b>%s{0}&amp;\\n", 99), ElementsAre(U"<b>%s{0}&amp;\\n"));
  EXPECT_THAT(Lines(std::string("a\0b\tc\x1b[m\xff", 9), 99), ElementsAre(U"a b c [m\ufffd"));
}

TEST(Fonts, OrderAndJoinLettersAsTheirScriptsDo) {
  const std::unique_ptr<Fonts> fonts = UsualFonts();
  const auto glyph = [&](std::string_view letter) { return GlyphsOf(*fonts, letter).at(0); };
  // Hebrew's alef and bet run from the right, inside a line that runs either way.
  const uint32_t alef = glyph("\u05d0");
  const uint32_t bet = glyph("\u05d1");
  EXPECT_THAT(GlyphsOf(*fonts, "a\u05d0\u05d1z"), ElementsAre(glyph("a"), bet, alef, glyph("z")));
  EXPECT_THAT(GlyphsOf(*fonts, "\u05d0\u05d1 12!"),
              ElementsAre(glyph("!"), glyph("1"), glyph("2"), glyph(" "), bet, alef));
  // Arabic's beh has its final, medial and initial forms, from the left.
  EXPECT_THAT(GlyphsOf(*fonts, "\u0628\u0628\u0628"),
              ElementsAre(glyph("\ufe90"), glyph("\ufe92"), glyph("\ufe91")));
  EXPECT_THAT(GlyphsOf(*fonts, "Ωжאبაէệ"), testing::Each(testing::Ne(0)));
  EXPECT_THAT(GlyphsOf(*fonts, "\U0010fffd"), ElementsAre(0));
}

TEST(Fonts, ACharacterTakesTheFirstFontThatHasIt) {
  const std::string folder = "/usr/share/fonts/truetype/dejavu/";
  ASSERT_OK_AND_ASSIGN(const auto fonts,
                       Fonts::Open({folder + "DejaVuSerif.ttf", folder + "DejaVuSans.ttf"}));
  const std::vector<Fonts::Glyph> glyphs = fonts->Shape({U"a\u05d0b"}, 16).glyphs;
  ASSERT_EQ(glyphs.size(), 3);
  EXPECT_NE(glyphs[1].index, 0);
  EXPECT_NE(glyphs[1].face, glyphs[0].face);
  EXPECT_EQ(glyphs[2].face, glyphs[0].face);

  EXPECT_THAT(Fonts::Open({"README.md"}), FailsWith("NO_FONT", "README.md"));
}

TEST(PlaceText, KeepsAnyTextInsideThePictureAndApart) {
  const std::vector<std::string> pieces = {"word", " ",      "\n",     "\u05d0", "\u0628", "\u0301",
                                           "\xff", "\u200d", "\u2029", "WWWWWW", "日本",   "\t"};
  Random random(1);
  const auto below = [&](int end) { return static_cast<int>(random.Below(end)); };
  const auto text = [&] {
    std::string made;
    for (int i = below(below(8) == 0 ? 300 : 6); i >= 0; --i) made += pieces[below(12)];
    return made;
  };
  Typesetter typesetter(UsualFonts());
  size_t placed = 0;
  for (int round = 0; round < 40; ++round) {
    DrawList list{.width = 1 + below(round % 2 == 0 ? 20 : 500), .height = 1 + below(300)};
    list.text = {.caption = text(), .timestamp = text(), .size = 6.0F + below(30)};
    for (int i = 0; i < 20; ++i) {
      list.text.labels.push_back(
          {.text = text(), .position = {below(9) - 4, below(9) - 4, below(30) - 5}});
    }
    const std::vector<TextBox> boxes = PlaceText(list, FindAnchors(list), typesetter);
    placed += boxes.size();
    for (const TextBox& box : boxes) {
      const auto& [min, max] = box.pixels;
      EXPECT_TRUE(min.x >= 0 && min.y >= 0 && max.x <= list.width && max.y <= list.height);
      EXPECT_EQ(std::ssize(box.coverage->pixels), box.pixels.size().x * box.pixels.size().y);
      const auto overlaps = [&](const TextBox& other) { return other.pixels.Overlaps(box.pixels); };
      EXPECT_EQ(std::ranges::count_if(boxes, overlaps), 1);
    }
  }
  EXPECT_GT(placed, 100);
}

}  // namespace
}  // namespace orrery::render
