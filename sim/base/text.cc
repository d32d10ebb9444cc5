#include "sim/base/text.h"

#include <bit>
#include <cstdint>

namespace orrery {
namespace {

// The length of the valid UTF-8 sequence that starts `text`, or 0.
size_t SequenceLength(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  const size_t length = std::countl_one(lead);
  if (length == 0) return 1;
  if (length == 1 || length > 4 || length > text.size()) return 0;

  uint32_t code = lead & (0x7fU >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if ((byte & 0xc0) != 0x80) return 0;
    code = code << 6 | (byte & 0x3f);
  }
  constexpr uint32_t kSmallest[] = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  return code >= kSmallest[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

// A byte from 0x80 up, in UTF-8. As in a browser, Latin-1 is taken to be Windows-1252, which is
// what editors save: it has quotes, dashes and the euro in place of unused control characters.
void AppendLatin1(uint8_t byte, std::string& text) {
  constexpr std::u16string_view kWindows = u"€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ";
  static_assert(kWindows.size() == 0x20);
  const uint32_t code = byte < 0xa0 ? kWindows[byte - 0x80] : byte;
  if (code < 0x800) {
    text += static_cast<char>(0xc0 | code >> 6);
  } else {
    text += static_cast<char>(0xe0 | code >> 12);
    text += static_cast<char>(0x80 | (code >> 6 & 0x3f));
  }
  text += static_cast<char>(0x80 | (code & 0x3f));
}

}  // namespace

std::string ValidUtf8(std::string_view text) {
  std::string valid;
  valid.reserve(text.size());
  while (!text.empty()) {
    if (const size_t length = SequenceLength(text); length > 0) {
      valid += text.substr(0, length);
      text.remove_prefix(length);
    } else {
      AppendLatin1(static_cast<uint8_t>(text[0]), valid);
      text.remove_prefix(1);
    }
  }
  return valid;
}

}  // namespace orrery
