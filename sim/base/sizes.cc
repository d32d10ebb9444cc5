#include "sim/base/sizes.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>
#include <absl/strings/strip.h>

#include <cmath>

#include "sim/base/text.h"

namespace orrery {
namespace {

constexpr std::string_view kSizePrefixes = "KMGT";

}  // namespace

std::string SizeText(uint64_t bytes) {
  auto number = static_cast<double>(bytes);
  std::string unit = "B";
  for (const char prefix : kSizePrefixes) {
    if (number < 1024) break;
    number /= 1024;
    unit = {prefix, 'i', 'B'};
  }
  return absl::StrFormat("%.15g %s", std::round(number * 10) / 10, unit);
}

std::optional<uint64_t> ParseSize(std::string_view text) {
  const std::string upper = absl::AsciiStrToUpper(absl::StripAsciiWhitespace(ToAbsl(text)));
  absl::string_view rest = absl::StripSuffix(upper, "B");
  const bool binary = absl::ConsumeSuffix(&rest, "I");
  double unit = 1;
  if (const size_t prefix = kSizePrefixes.find(rest.empty() ? ' ' : rest.back());
      prefix != std::string_view::npos) {
    unit = std::pow(binary ? 1024 : 1000, prefix + 1);
    rest.remove_suffix(1);
  } else if (binary) {
    return std::nullopt;
  }
  double number = 0;
  if (absl::StartsWith(rest, "0X") || !absl::SimpleAtod(rest, &number)) return std::nullopt;
  const double bytes = std::round(number * unit);
  if (!(bytes >= 0 && bytes < 0x1p63)) return std::nullopt;
  return static_cast<uint64_t>(bytes);
}

}  // namespace orrery
