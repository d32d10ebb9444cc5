#include "render/panorama/radiance_file.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>

#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery::render {
namespace {

// Three mantissas and the exponent that they share.
using Rgbe = std::array<uint8_t, 4>;

constexpr int kExponentBias = 128;
constexpr size_t kMaxHeaderBytes = 1 << 16;
// It keeps sums of pixels finite, and is far above the sun in any photograph.
constexpr float kBrightestPixel = 1e20F;

template <typename... Args>
absl::Status BadPanorama(const absl::FormatSpec<Args...>& format, const Args&... args) {
  return InvalidArgument("BAD_PANORAMA", format, args...);
}

glm::vec3 FromRgbe(const Rgbe& pixel) {
  if (pixel[3] == 0) return glm::vec3(0);
  const float scale = std::ldexp(1.0F, pixel[3] - kExponentBias - 8);
  return glm::min(glm::vec3(pixel[0], pixel[1], pixel[2]) * scale, kBrightestPixel);
}

Rgbe ToRgbe(const glm::vec3& color) {
  if (MaxComponent(color) < 1e-32F) return {};
  int exponent = 0;
  std::frexp(MaxComponent(color), &exponent);
  const glm::u8vec3 mantissas(glm::min(color * std::ldexp(1.0F, 8 - exponent) + 0.5F, 255.0F));
  return {mantissas.r, mantissas.g, mantissas.b, static_cast<uint8_t>(exponent + kExponentBias)};
}

struct RadianceHeader {
  glm::ivec2 size{0};
  bool bottom_first = false;
  bool right_first = false;
};

// Such as "-Y 512 +X 1024".
absl::StatusOr<RadianceHeader> ParseResolution(absl::string_view line) {
  const std::vector<std::string> words = absl::StrSplit(line, ' ', absl::SkipEmpty());
  RadianceHeader header;
  if (words.size() != 4 || (words[0] != "-Y" && words[0] != "+Y") ||
      (words[2] != "+X" && words[2] != "-X") || !absl::SimpleAtoi(words[1], &header.size.y) ||
      !absl::SimpleAtoi(words[3], &header.size.x) || std::min(header.size.x, header.size.y) < 1) {
    return BadPanorama("its size is given as %s; it must be in rows, as in \"-Y 512 +X 1024\"",
                       Quoted(std::string(line)));
  }
  if (std::max(header.size.x, header.size.y) > kMaxRadianceSide) {
    return ResourceExhausted("PANORAMA_TOO_LARGE",
                             "it is %d x %d pixels, and the most for a side is %d; shrink it",
                             header.size.x, header.size.y, kMaxRadianceSide);
  }
  header.bottom_first = words[0] == "+Y";
  header.right_first = words[2] == "-X";
  return header;
}

// Takes the header off the front of `bytes`.
absl::StatusOr<RadianceHeader> TakeHeader(std::string_view& bytes) {
  if (!bytes.starts_with("#?")) {
    return BadPanorama("it is not a Radiance .hdr file; convert the panorama to one");
  }
  const std::string_view text = bytes.substr(0, kMaxHeaderBytes);
  bool after_blank = false;
  for (size_t begin = 0, end = 0; (end = text.find('\n', begin)) != text.npos; begin = end + 1) {
    const absl::string_view line =
        absl::StripAsciiWhitespace(ToAbsl(text.substr(begin, end - begin)));
    if (after_blank && !line.empty()) {
      bytes.remove_prefix(end + 1);
      return ParseResolution(line);
    }
    if (absl::StartsWith(line, "FORMAT=") && !absl::EndsWith(line, "_rgbe")) {
      return BadPanorama("it has %s; save it as RGB", Quoted(std::string(line)));
    }
    after_blank = line.empty();
  }
  return BadPanorama("its header does not end");
}

// Each function returns false if the bytes run out, or do not fill the row exactly.
class RowReader {
 public:
  explicit RowReader(std::string_view bytes) : rest_(bytes) {}

  bool Read(std::span<Rgbe> row) {
    if (rest_.size() < 4) return false;
    if (At(0) != 2 || At(1) != 2 || At(2) >= 128) return ReadPixels(row);
    if (At(2) * size_t{256} + At(3) != row.size()) return false;
    rest_.remove_prefix(4);
    for (int channel = 0; channel < 4; ++channel) {
      if (!ReadChannel(row, channel)) return false;
    }
    return true;
  }

 private:
  uint8_t At(size_t i) const { return static_cast<uint8_t>(rest_[i]); }

  // A count above 128 repeats one byte, and any other is followed by so many bytes.
  bool ReadChannel(std::span<Rgbe> row, int channel) {
    while (!row.empty()) {
      if (rest_.empty()) return false;
      const bool repeats = At(0) > 128;
      const size_t count = repeats ? At(0) - 128 : At(0);
      const size_t length = 1 + (repeats ? 1 : count);
      if (count == 0 || count > row.size() || length > rest_.size()) return false;
      for (size_t i = 0; i < count; ++i) row[i][channel] = At(repeats ? 1 : 1 + i);
      row = row.subspan(count);
      rest_.remove_prefix(length);
    }
    return true;
  }

  // In the format's first version, the pixel (1, 1, 1, N) repeats the one before it. Several in a
  // row are the digits of one count.
  bool ReadPixels(std::span<Rgbe> row) {
    int shift = 0;
    for (size_t filled = 0; filled < row.size(); rest_.remove_prefix(4)) {
      if (rest_.size() < 4) return false;
      if (At(0) != 1 || At(1) != 1 || At(2) != 1) {
        row[filled++] = {At(0), At(1), At(2), At(3)};
        shift = 0;
        continue;
      }
      const size_t count = size_t{At(3)} << shift;
      if (filled == 0 || shift > 8 || count > row.size() - filled) return false;
      std::ranges::fill(row.subspan(filled, count), row[filled - 1]);
      filled += count;
      shift += 8;
    }
    return true;
  }

  std::string_view rest_;
};

}  // namespace

glm::vec3 SphereImage::Towards(const glm::vec3& direction) const {
  constexpr float kPi = std::numbers::pi_v<float>;
  const float x = (0.5F + std::atan2(direction.z, direction.x) / (2 * kPi)) * size.x - 0.5F;
  const float y = std::acos(std::clamp(direction.y, -1.0F, 1.0F)) / kPi * size.y - 0.5F;
  const int left = static_cast<int>(std::floor(x));
  const int top = static_cast<int>(std::floor(y));
  const auto along = [&](int row) {
    const glm::vec3* const first = &pixels[std::clamp(row, 0, size.y - 1) * size.x];
    return glm::mix(first[(left + size.x) % size.x], first[(left + 1) % size.x], x - left);
  };
  return glm::mix(along(top), along(top + 1), y - top);
}

glm::vec3 SphereImage::DirectionAt(int column, int row) const {
  const double longitude = ((column + 0.5) / size.x - 0.5) * 2 * std::numbers::pi;
  const double polar = (row + 0.5) / size.y * std::numbers::pi;
  return {std::sin(polar) * std::cos(longitude), std::cos(polar),
          std::sin(polar) * std::sin(longitude)};
}

absl::StatusOr<SphereImage> DecodeRadiance(std::string_view bytes) {
  ORRERY_ASSIGN_OR_RETURN(const RadianceHeader header, TakeHeader(bytes));
  const glm::ivec2 whole = header.size;
  SphereImage image{.size = glm::min(whole, kMaxSphereImageSize)};
  image.pixels.resize(static_cast<size_t>(image.size.x) * image.size.y);
  std::vector<float> counts(image.pixels.size());

  RowReader reader(bytes);
  std::vector<Rgbe> row(whole.x);
  for (int y = 0; y < whole.y; ++y) {
    if (!reader.Read(row)) return BadPanorama("it is damaged or cut short at row %d", y);
    if (header.right_first) std::ranges::reverse(row);
    const int from_top = header.bottom_first ? whole.y - 1 - y : y;
    const int first = from_top * image.size.y / whole.y * image.size.x;
    for (int x = 0; x < whole.x; ++x) {
      const int place = first + x * image.size.x / whole.x;
      image.pixels[place] += FromRgbe(row[x]);
      ++counts[place];
    }
  }
  for (size_t i = 0; i < counts.size(); ++i) image.pixels[i] /= counts[i];
  return image;
}

std::string EncodeRadiance(const SphereImage& image) {
  std::string file = absl::StrFormat("#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y %d +X %d\n",
                                     image.size.y, image.size.x);
  for (const glm::vec3& pixel : image.pixels) {
    const Rgbe rgbe = ToRgbe(pixel);
    file.append(rgbe.begin(), rgbe.end());
  }
  return file;
}

}  // namespace orrery::render
