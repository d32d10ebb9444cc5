#include "assets/import/assimp/obj_text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "assets/bundle/encodings.h"
#include "assets/import/convert/recenter.h"
#include "assets/import/convert/words.h"
#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery::assets::assimp {
namespace {

struct ObjVertex {
  // From a line of "v", x, y and z, and then a weight, or a colour with or without an alpha.
  static std::optional<ObjVertex> Parse(absl::string_view line) {
    Words words(ToStd(line));
    if (words.Take() != "v") return std::nullopt;
    std::array<double, 7> n{};
    size_t count = 0;
    for (std::optional<double> number; count < n.size() && (number = words.TakeNumber());) {
      n[count++] = *number;
    }
    if (count < 3) return std::nullopt;
    ObjVertex vertex = {.position = {n[0], n[1], n[2]}, .numbers = count};
    if (count == 4 && n[3] != 0) vertex.position /= n[3];
    if (count >= 6) vertex.color = {n[3], n[4], n[5]};
    return vertex;
  }

  glm::dvec3 position{0};
  std::optional<glm::vec3> color;
  size_t numbers = 0;
};

// ZBrush lists the vertices' colours in their order, each as a mask, red, green and blue in hex.
void ReadPolypaint(absl::string_view line, std::vector<glm::vec3>& colors) {
  Words words(ToStd(line));
  if (!words.Skip("#MRGB")) return;
  uint32_t bits = 0;
  for (absl::string_view digits = ToAbsl(words.Take());
       digits.size() >= 8 && absl::SimpleHexAtoi(digits.substr(0, 8), &bits);
       digits.remove_prefix(8)) {
    colors.push_back(glm::vec3(bits >> 16 & 255, bits >> 8 & 255, bits & 255) / 255.0F);
  }
}

constexpr absl::string_view kNoBreakSpace = "\u00A0";
constexpr absl::string_view kPreamble = "# Long enough for Assimp.\n";

bool IsGeometry(absl::string_view line) {
  while (absl::ConsumePrefix(&line, kNoBreakSpace)) line = absl::StripLeadingAsciiWhitespace(line);
  line = line.substr(0, line.find_first_of(" \t"));
  const absl::string_view keyword = line.substr(0, line.find(kNoBreakSpace));
  return absl::StartsWith(keyword, "v") || keyword == "f" || keyword == "l" || keyword == "p";
}

std::string TidyGeometry(absl::string_view line) {
  const std::string spaced =
      absl::StrReplaceAll(line.substr(0, line.find('#')), {{kNoBreakSpace, " "}});
  return absl::StrReplaceAll(absl::StripAsciiWhitespace(spaced), {{" .", " 0."}, {"\t.", " 0."}});
}

// Assimp reads any word that starts like a number.
absl::Status CheckVertex(absl::string_view line, int line_number) {
  Words words(ToStd(line));
  if (words.Take() != "v") return absl::OkStatus();
  for (int axis = 0; axis < 3; ++axis) {
    const std::string_view word = words.Take();
    if (word.find_first_of("+-0123456789") == 0 || ParseNumber(word)) continue;
    return InvalidArgument("INVALID_MODEL", "line %d: a number was expected, and not %s",
                           line_number, word.empty() ? "the end of the line" : Quoted(word));
  }
  return absl::OkStatus();
}

}  // namespace

std::string TidyObjText(std::string_view bytes) {
  const std::string text = PlainText(bytes);
  std::string tidy(kPreamble);
  size_t continued = 0;  // Blank lines take their place, so that later ones keep their numbers.
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    line = absl::StripAsciiWhitespace(line);
    if (continued == 0 && absl::ConsumePrefix(&line, "o ")) {
      std::string name(absl::StripAsciiWhitespace(line.substr(0, line.find(" # "))));
      std::ranges::replace(name, ' ', kSpaceInObjName);
      absl::StrAppend(&tidy, "o ", name, "\n");
      continue;
    }
    if (continued == 0 && !IsGeometry(line)) {
      absl::StrAppend(&tidy, line, "\n");
      continue;
    }
    if (continued > 0 && absl::StartsWith(line, ".")) tidy += '0';
    tidy += TidyGeometry(line);
    if (tidy.ends_with('\\')) {
      tidy.back() = ' ';
      ++continued;
    } else {
      tidy.append(1 + std::exchange(continued, 0), '\n');
    }
  }
  if (continued > 0) tidy += '\n';
  return tidy;
}

absl::StatusOr<ObjText> ObjText::From(std::string_view bytes) {
  ObjText obj = {.text = TidyObjText(bytes)};
  Box box;
  std::vector<glm::vec3> polypaint;
  float white = 1;
  size_t numbers = 0;
  bool are_alike = true;
  bool has_elements = false;
  int line_number = -1;  // The preamble is line 0.
  for (const absl::string_view line : absl::StrSplit(obj.text, '\n')) {
    ++line_number;
    has_elements |= line.substr(0, 1).find_first_of("flp") == 0;
    ReadPolypaint(line, polypaint);
    const std::optional<ObjVertex> vertex = ObjVertex::Parse(line);
    if (!vertex) {
      ORRERY_RETURN_IF_ERROR(CheckVertex(line, line_number));
      continue;
    }
    box.Include(vertex->position);
    if (numbers == 0) numbers = vertex->numbers;
    are_alike &= vertex->numbers == numbers && (numbers == 3 || numbers == 6);
    obj.has_colors |= vertex->color.has_value();
    if (vertex->color && MaxComponent(*vertex->color) > 2) white = 255;
  }
  // Assimp reads bare vertices as a cloud of points only if they are in no object or group.
  if (!has_elements) absl::StrReplaceAll({{"\no", "\n#"}, {"\ng", "\n#"}}, &obj.text);
  obj.origin = LocalOriginOf(box);
  obj.has_polypaint = !obj.has_colors && !polypaint.empty();
  obj.has_colors |= obj.has_polypaint;
  if (are_alike && obj.origin == glm::dvec3(0) && !obj.has_polypaint) return obj;

  std::string text;
  size_t index = 0;
  for (const absl::string_view line : absl::StrSplit(obj.text, '\n')) {
    if (const std::optional<ObjVertex> vertex = ObjVertex::Parse(line)) {
      const glm::dvec3 p = vertex->position - obj.origin;
      const glm::vec3 c =
          vertex->color.value_or(index < polypaint.size() ? polypaint[index] : glm::vec3(white));
      ++index;
      absl::StrAppendFormat(&text, "v %.9g %.9g %.9g", p.x, p.y, p.z);
      if (obj.has_colors) absl::StrAppendFormat(&text, " %g %g %g", c.r, c.g, c.b);
    } else {
      text += ToStd(line);
    }
    text += '\n';
  }
  obj.text = std::move(text);
  return obj;
}

}  // namespace orrery::assets::assimp
