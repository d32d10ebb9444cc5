#include "assets/bundle/paths.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <compare>

#include "sim/base/text.h"

namespace orrery::assets {
namespace {

using Parts = std::vector<std::string>;

// The plain letters under U+00C0 to U+00FF. A space marks one that has none.
constexpr std::string_view kUnaccented =
    "aaaaaa ceeeeiiii nooooo  uuuuy  aaaaaa ceeeeiiii nooooo  uuuuy y";

std::string_view NameOf(std::string_view path) { return path.substr(path.find_last_of("/\\") + 1); }

std::string WithoutPercentEscapes(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '%' && i + 2 < text.size() && absl::ascii_isxdigit(text[i + 1]) &&
        absl::ascii_isxdigit(text[i + 2])) {
      plain += absl::HexStringToBytes(ToAbsl(text.substr(i + 1, 2)));
      i += 2;
    } else {
      plain += text[i];
    }
  }
  return plain;
}

// How well a file answers a reference. Earlier members count for more.
struct Match {
  auto operator<=>(const Match&) const = default;

  bool exact_path = false;
  bool folded_path = false;
  bool same_extension = false;
  ptrdiff_t shared_last_folders = 0;
  bool exact_name = false;
  ptrdiff_t shared_first_folders = 0;
  ptrdiff_t shallowness = 0;
};

Match Compare(const Parts& wanted, const Parts& found) {
  const auto alike = [](const std::string& a, const std::string& b) {
    return Folded(a) == Folded(b);
  };
  const auto shared = [&](const auto& a, const auto& a_end, const auto& b, const auto& b_end) {
    return std::mismatch(a, a_end, b, b_end, alike).first - a;
  };
  return {
      .exact_path = wanted == found,
      .folded_path = std::ranges::equal(wanted, found, alike),
      .same_extension = ExtensionOf(wanted.back()) == ExtensionOf(found.back()),
      .shared_last_folders =
          shared(wanted.rbegin() + 1, wanted.rend(), found.rbegin() + 1, found.rend()),
      .exact_name = wanted.back() == found.back(),
      .shared_first_folders =
          shared(wanted.begin(), wanted.end() - 1, found.begin(), found.end() - 1),
      .shallowness = -std::ssize(found),
  };
}

}  // namespace

std::vector<std::string> SplitPath(std::string_view path) {
  Parts parts;
  for (const absl::string_view part : absl::StrSplit(ToAbsl(path), absl::ByAnyChar("/\\"))) {
    if (part == ".." && !parts.empty() && parts.back() != "..") {
      parts.pop_back();
    } else if (!part.empty() && part != ".") {
      parts.emplace_back(part);
    }
  }
  return parts;
}

std::string StemOf(std::string_view path) {
  const std::string_view name = NameOf(path);
  return std::string(name.substr(0, name.rfind('.')));
}

std::string ExtensionOf(std::string_view path) {
  const std::string_view name = NameOf(path);
  const size_t dot = name.rfind('.');
  return dot == std::string_view::npos ? "" : absl::AsciiStrToLower(ToAbsl(name.substr(dot + 1)));
}

bool HasImageExtension(std::string_view path) {
  constexpr std::string_view kExtensions[] = {"png", "jpg", "jpeg", "webp", "bmp",  "tga", "gif",
                                              "psd", "ppm", "pgm",  "tif",  "tiff", "dds", "ktx2"};
  return std::ranges::count(kExtensions, ExtensionOf(path)) > 0;
}

bool HasCompanionExtension(std::string_view path) {
  constexpr std::string_view kOthers[] = {"mtl", "bin", "glbin", "glbuf", "buf", "buffer"};
  return HasImageExtension(path) || std::ranges::count(kOthers, ExtensionOf(path)) > 0;
}

bool HasZipExtension(std::string_view path) {
  const std::string extension = ExtensionOf(path);
  return extension == "zip" || extension == "zae";
}

std::string Folded(std::string_view name) {
  const std::string text = ValidUtf8(name);
  std::string folded;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto lead = static_cast<unsigned char>(text[i]);
    const int code = (lead & 0xE0) == 0xC0 ? (lead & 0x1F) << 6 | (text[i + 1] & 0x3F) : 0;
    if (code >= 0xC0 && code <= 0xFF && kUnaccented[code - 0xC0] != ' ') {
      folded += kUnaccented[code - 0xC0];
      ++i;
    } else if (code >= 0x300 && code <= 0x36F) {  // A combining accent.
      ++i;
    } else {
      folded += absl::ascii_tolower(lead);
    }
  }
  return folded;
}

std::vector<std::string> Spellings(std::string_view reference) {
  reference = ToStd(absl::StripAsciiWhitespace(ToAbsl(reference)));
  if (reference.size() >= 2 && reference.front() == '"' && reference.back() == '"') {
    reference = reference.substr(1, reference.size() - 2);
  }
  if (reference.starts_with("file:")) reference.remove_prefix(5);

  std::vector<std::string> spellings = {std::string(reference)};
  if (std::string plain = WithoutPercentEscapes(reference); plain != reference) {
    spellings.push_back(std::move(plain));
  }
  return spellings;
}

std::optional<size_t> ResolveReference(std::string_view reference, std::string_view from,
                                       std::span<const std::string> paths) {
  const std::string folder(from.substr(0, from.size() - NameOf(from).size()));
  std::optional<size_t> best;
  Match best_match;
  for (const std::string& spelling : Spellings(reference)) {
    const Parts wanted = SplitPath(folder + spelling);
    if (wanted.empty() || NameOf(spelling).empty()) continue;
    const std::string stem = Folded(StemOf(spelling));
    const bool is_image = HasImageExtension(spelling);

    for (size_t i = 0; i < paths.size(); ++i) {
      if (Folded(StemOf(paths[i])) != stem) continue;
      const Parts found = SplitPath(paths[i]);
      if (found.empty()) continue;
      const Match match = Compare(wanted, found);
      const bool fits = match.same_extension || (is_image && HasImageExtension(paths[i]));
      if (fits && (!best || match > best_match)) {
        best = i;
        best_match = match;
      }
    }
  }
  return best;
}

}  // namespace orrery::assets
