#include "server/http/byte_range.h"

#include <algorithm>
#include <charconv>

namespace orrery::server::http {
namespace {

std::optional<uint64_t> ParseOffset(std::string_view text) {
  uint64_t offset = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), offset);
  return error == std::errc() && end == text.end() ? std::optional(offset) : std::nullopt;
}

}  // namespace

std::optional<ByteRange> ByteRange::Parse(std::string_view header, uint64_t file_bytes) {
  constexpr std::string_view kUnit = "bytes=";
  const size_t dash = header.find('-');
  if (!header.starts_with(kUnit) || dash == std::string_view::npos) return std::nullopt;
  const std::string_view before = header.substr(kUnit.size(), dash - kUnit.size());
  const std::string_view after = header.substr(dash + 1);
  const std::optional<uint64_t> first = ParseOffset(before);
  const std::optional<uint64_t> last = ParseOffset(after);

  if (before.empty() && last)
    return ByteRange{file_bytes - std::min(*last, file_bytes), file_bytes};
  if (first && after.empty()) return ByteRange{*first, file_bytes};
  if (first && last >= first) return ByteRange{*first, *last < file_bytes ? *last + 1 : file_bytes};
  return std::nullopt;
}

}  // namespace orrery::server::http
