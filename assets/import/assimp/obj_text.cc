#include "assets/import/assimp/obj_text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "assets/bundle/encodings.h"
#include "assets/import/convert/recenter.h"
#include "assets/import/convert/words.h"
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

}  // namespace

std::string TidyObjText(std::string_view bytes) {
  const std::string text = PlainText(bytes);
  std::string tidy = "# Long enough for Assimp.\n";
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    line = absl::StripAsciiWhitespace(line);
    const absl::string_view keyword = line.substr(0, line.find_first_of(" \t"));
    if (absl::StartsWith(keyword, "v") || keyword == "f" || keyword == "l" || keyword == "p") {
      line = absl::StripTrailingAsciiWhitespace(line.substr(0, line.find('#')));
      tidy += absl::StrReplaceAll(line, {{" .", " 0."}, {"\t.", " 0."}});
    } else {
      tidy += ToStd(line);
    }
    tidy += '\n';
  }
  return tidy;
}

ObjText ObjText::From(std::string_view bytes) {
  ObjText obj = {.text = TidyObjText(bytes)};
  Box box;
  std::vector<glm::vec3> polypaint;
  float white = 1;
  size_t numbers = 0;
  bool are_alike = true;
  for (const absl::string_view line : absl::StrSplit(obj.text, '\n')) {
    ReadPolypaint(line, polypaint);
    const std::optional<ObjVertex> vertex = ObjVertex::Parse(line);
    if (!vertex) continue;
    box.Include(vertex->position);
    if (numbers == 0) numbers = vertex->numbers;
    are_alike &= vertex->numbers == numbers && (numbers == 3 || numbers == 6);
    obj.has_colors |= vertex->color.has_value();
    if (vertex->color && MaxComponent(*vertex->color) > 2) white = 255;
  }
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
