// Every conversion between text encodings, by the C library's iconv.

#include "sim/base/text.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "sim/base/check.h"
#include "sim/base/utf16.h"

namespace orrery {
namespace {

class Iconv {
 public:
  Iconv(const char* from, const char* to) : handle_(iconv_open(to, from)) {
    ORRERY_CHECK(reinterpret_cast<intptr_t>(handle_) != -1);
  }
  Iconv(const Iconv&) = delete;
  Iconv& operator=(const Iconv&) = delete;
  ~Iconv() { iconv_close(handle_); }

  // Converts as much of `in` as is valid, and appends that to `out`. Returns the rest.
  std::string_view Append(std::string_view in, std::string& out) const {
    // glibc may decode all that it is given before it reports an error near the start, so long
    // input goes in pieces. Otherwise text with many errors would take quadratic time.
    constexpr size_t kPieceBytes = 256;
    std::array<char, 4 * kPieceBytes> buffer;
    while (!in.empty()) {
      char* source = const_cast<char*>(in.data());
      size_t unread = std::min(in.size(), kPieceBytes);
      char* target = buffer.data();
      size_t room = buffer.size();
      iconv(handle_, &source, &unread, &target, &room);
      if (source == in.data()) break;
      out.append(buffer.data(), target);
      in.remove_prefix(source - in.data());
    }
    return in;
  }

 private:
  iconv_t handle_;
};

}  // namespace

// It goes by way of UTF-16, because from UTF-8 to UTF-8 iconv lets codes above U+10FFFF through.
std::string ValidUtf8(std::string_view text) {
  if (std::ranges::all_of(text, [](uint8_t byte) { return byte < 0x80; })) return std::string(text);
  const Iconv utf8("UTF-8", "UTF-16LE");
  const Iconv windows("WINDOWS-1252", "UTF-16LE");
  std::string utf16;
  for (; !(text = utf8.Append(text, utf16)).empty(); text.remove_prefix(1)) {
    // As in a browser, the five bytes that Windows-1252 leaves undefined stand for their own codes.
    if (!windows.Append(text.substr(0, 1), utf16).empty()) utf16 += {text.front(), '\0'};
  }
  return Utf16ToUtf8(utf16, std::endian::little);
}

std::string Utf16ToUtf8(std::string_view bytes, std::endian order) {
  const Iconv utf16(order == std::endian::big ? "UTF-16BE" : "UTF-16LE", "UTF-8");
  std::string text;
  for (; (bytes = utf16.Append(bytes, text)).size() >= 2; bytes.remove_prefix(2)) text += "\uFFFD";
  return text;
}

}  // namespace orrery
