#include "assets/bundle/encodings.h"

#include <absl/strings/str_replace.h>
#include <zlib.h>

#include <algorithm>
#include <cstdint>
#include <optional>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/base/utf16.h"

namespace orrery::assets {
namespace {

constexpr size_t kMsZipBlockBytes = 32768;
constexpr size_t kMaxDirectXBytes = size_t{1} << 30;

// Each block is a deflate stream of its own, which may refer back into the one before.
std::optional<std::string> InflateBlock(std::string_view block, std::string_view before) {
  before.remove_prefix(before.size() - std::min(before.size(), kMsZipBlockBytes));
  std::string out(kMsZipBlockBytes, '\0');
  z_stream stream = {};
  stream.next_in = reinterpret_cast<const Bytef*>(block.data());
  stream.avail_in = block.size();
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = out.size();
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) return std::nullopt;
  inflateSetDictionary(&stream, reinterpret_cast<const Bytef*>(before.data()), before.size());
  const int result = inflate(&stream, Z_SYNC_FLUSH);
  inflateEnd(&stream);
  if (result != Z_OK && result != Z_STREAM_END) return std::nullopt;
  out.resize(stream.total_out);
  return out;
}

}  // namespace

std::string PlainText(std::string_view bytes) {
  std::string text;
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    text = Utf16ToUtf8(bytes.substr(2),
                       bytes.front() == '\xFE' ? std::endian::big : std::endian::little);
    bytes = text;
  } else if (bytes.starts_with("\xEF\xBB\xBF")) {
    bytes.remove_prefix(3);
  }
  return absl::StrReplaceAll(ValidUtf8(bytes), {{"\r\n", "\n"}, {"\r", "\n"}});
}

absl::StatusOr<std::string> UncompressedDirectX(std::string_view bytes) {
  // "xof 0303bzip0032" and the whole size; then for each block two sizes, "CK" and its data.
  if (bytes.size() < 20 || bytes.substr(9, 3) != "zip") return std::string(bytes);
  std::string header(bytes.substr(0, 16));
  header.replace(8, 4, bytes[8] == 'b' ? "bin " : "txt ");

  std::string body;
  for (bytes.remove_prefix(20); bytes.size() >= 6;) {
    const size_t size = NumberAt<uint16_t>(bytes, 2);
    std::optional<std::string> block;
    if (size >= 2 && size + 4 <= bytes.size() && bytes.substr(4, 2) == "CK") {
      block = InflateBlock(bytes.substr(6, size - 2), body);
    }
    if (!block)
      return InvalidArgument("INVALID_MODEL", "its compressed data is damaged or cut short");
    body += *block;
    if (body.size() > kMaxDirectXBytes) {
      return ResourceExhausted("MODEL_TOO_LARGE", "it unpacks to more than 1 GiB");
    }
    bytes.remove_prefix(size + 4);
  }
  return header + body;
}

}  // namespace orrery::assets
