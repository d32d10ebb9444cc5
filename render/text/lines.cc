#include "render/text/lines.h"

#include <hb.h>

#include <algorithm>
#include <memory>

namespace orrery::render {
namespace {

// Far more than any picture shows. It bounds the work for characters that take no room.
constexpr size_t kMostTextBytes = 2048;

// Each kind of line break becomes one line feed.
std::u32string Decode(std::string_view text) {
  const std::unique_ptr<hb_buffer_t, void (*)(hb_buffer_t*)> buffer(hb_buffer_create(),
                                                                    hb_buffer_destroy);
  text = text.substr(0, kMostTextBytes);
  hb_buffer_add_utf8(buffer.get(), text.data(), static_cast<int>(text.size()), 0, -1);
  unsigned count = 0;
  const hb_glyph_info_t* const items = hb_buffer_get_glyph_infos(buffer.get(), &count);

  std::u32string characters;
  for (unsigned i = 0; i < count; ++i) {
    const char32_t code = items[i].codepoint;
    if (code == U'\r' && i + 1 < count && items[i + 1].codepoint == U'\n') continue;
    if (std::u32string_view(U"\n\r\u0085\u2028\u2029").find(code) != std::u32string_view::npos) {
      characters += U'\n';
    } else {
      characters += code < 0x20 || (code >= 0x7f && code < 0xa0) ? U' ' : code;
    }
  }
  return characters;
}

bool IsRightToLeft(std::u32string_view paragraph) {
  hb_unicode_funcs_t* const unicode = hb_unicode_funcs_get_default();
  for (const char32_t code : paragraph) {
    const hb_unicode_general_category_t category = hb_unicode_general_category(unicode, code);
    if (category < HB_UNICODE_GENERAL_CATEGORY_LOWERCASE_LETTER ||
        category > HB_UNICODE_GENERAL_CATEGORY_UPPERCASE_LETTER) {
      continue;
    }
    return hb_script_get_horizontal_direction(hb_unicode_script(unicode, code)) == HB_DIRECTION_RTL;
  }
  return false;
}

// How many characters fit, which is at least one. A mark stays with the letter before it.
size_t CountFitting(std::u32string_view text, double max_width,
                    absl::FunctionRef<double(char32_t)> advance_of) {
  double width = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const double advance = advance_of(text[i]);
    width += advance;
    if (i > 0 && advance > 0 && width > max_width) return i;
  }
  return text.size();
}

// Removes the first line from `paragraph`, and the spaces after it.
std::u32string_view TakeLine(std::u32string_view& paragraph, double max_width,
                             absl::FunctionRef<double(char32_t)> advance_of) {
  size_t end = CountFitting(paragraph, max_width, advance_of);
  const size_t space = paragraph.rfind(U' ', end);
  if (end < paragraph.size() && space != std::u32string_view::npos && space > 0) end = space;
  const std::u32string_view line = paragraph.substr(0, end);
  paragraph.remove_prefix(std::min(paragraph.find_first_not_of(U' ', end), paragraph.size()));
  return line;
}

}  // namespace

std::vector<TextLine> BreakIntoLines(std::string_view text, int max_lines, double max_width,
                                     absl::FunctionRef<double(char32_t)> advance_of) {
  const std::u32string characters = Decode(text);
  std::vector<TextLine> lines;
  for (std::u32string_view rest = characters; !rest.empty();) {
    std::u32string_view paragraph = rest.substr(0, rest.find(U'\n'));
    rest.remove_prefix(std::min(paragraph.size() + 1, rest.size()));
    const bool right_to_left = IsRightToLeft(paragraph);
    do {
      if (std::ssize(lines) == std::max(max_lines, 1)) {
        std::u32string& last = lines.back().characters;
        last.resize(CountFitting(last, max_width - advance_of(U'…'), advance_of));
        last += U'…';
        return lines;
      }
      lines.push_back({std::u32string(TakeLine(paragraph, max_width, advance_of)), right_to_left});
    } while (!paragraph.empty());
  }
  return lines;
}

}  // namespace orrery::render
