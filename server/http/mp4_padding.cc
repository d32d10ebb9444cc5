#include "server/http/mp4_padding.h"

#include <algorithm>
#include <utility>

namespace orrery::server::http {
namespace {

constexpr int kLeastBitrate = 512'000;  // Two blocks a second.
constexpr double kBlockBytes = 32 << 10;
constexpr size_t kBoxHeaderBytes = 8;

}  // namespace

Mp4Padding::Mp4Padding(std::optional<int> bitrate)
    : bytes_per_second_(std::min(bitrate.value_or(kLeastBitrate), kLeastBitrate) / 8.0) {}

std::string Mp4Padding::After(size_t bytes, double seconds) {
  bytes_owed_ += bytes_per_second_ * seconds - static_cast<double>(bytes);
  bytes_owed_ = std::clamp(bytes_owed_, -kBlockBytes, kBlockBytes);
  if (bytes_owed_ < kBoxHeaderBytes) return "";
  return FreeBox(static_cast<size_t>(std::exchange(bytes_owed_, 0)));
}

std::string FreeBox(size_t bytes) {
  std::string box(std::max(bytes, kBoxHeaderBytes), '\0');
  for (int i = 0; i < 4; ++i) box[i] = static_cast<char>(box.size() >> (24 - 8 * i));
  return box.replace(4, 4, "free");
}

}  // namespace orrery::server::http
