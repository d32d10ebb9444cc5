#include "assets/import/3mf/properties.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cstdint>

#include "assets/import/convert/words.h"
#include "sim/math/color.h"

namespace orrery::assets::threemf {
namespace {

using xml::AttributeOf;
using xml::Descendants;
using xml::XMLElement;

// From "#RRGGBB" or "#RRGGBBAA".
glm::vec4 LinearColor(std::string text) {
  if (text.size() == 7) text += "FF";
  uint32_t bits = 0;
  if (text.size() != 9 || !absl::SimpleHexAtoi(text.substr(1), &bits)) return {Surface().color, 1};
  const auto channel = [&](int shift) { return static_cast<float>(bits >> shift & 255) / 255; };
  return Color{channel(24), channel(16), channel(8), channel(0)}.Linear();
}

Wrap WrapOf(const std::string& style) {
  if (style.empty() || style == "wrap") return Wrap::kRepeat;
  return style == "mirror" ? Wrap::kMirror : Wrap::kClamp;
}

Surface TexturedSurface(const XMLElement& texture) {
  Surface surface = PlainSurface(/*under_vertex_colors=*/false);
  surface.name = AttributeOf(texture, "path");
  surface.color_map = {.name = surface.name,
                       .sampling = {.wrap_u = WrapOf(AttributeOf(texture, "tilestyleu")),
                                    .wrap_v = WrapOf(AttributeOf(texture, "tilestylev")),
                                    .nearest = AttributeOf(texture, "filter") == "nearest"}};
  return surface;
}

size_t IndexAt(const std::vector<double>& numbers, size_t place) {
  const bool found = place < numbers.size() && numbers[place] >= 0 && numbers[place] < 0x1p32;
  return found ? static_cast<size_t>(numbers[place]) : 0;
}

}  // namespace

Properties::Properties(const XMLElement& model, std::vector<Surface>& surfaces) {
  std::map<std::string, const XMLElement*> textures;
  const XMLElement* const resources = model.FirstChildElement("resources");
  // A resource may only refer to those before it.
  for (const XMLElement* group = resources != nullptr ? resources->FirstChildElement() : nullptr;
       group != nullptr; group = group->NextSiblingElement()) {
    const std::string id = AttributeOf(*group, "id");
    const std::string_view tag = xml::LocalName(group->Name());
    if (tag == "texture2d") {
      textures[id] = group;
    } else if (tag == "basematerials") {
      for (const XMLElement* base : Descendants(*group, "base")) {
        const glm::vec4 color = LinearColor(AttributeOf(*base, "displaycolor"));
        groups_[id].push_back({.surface = static_cast<int>(surfaces.size())});
        surfaces.push_back({.name = AttributeOf(*base, "name"),
                            .color = color,
                            .opacity = color.a,
                            .double_sided = true});
      }
    } else if (tag == "colorgroup") {
      for (const XMLElement* color : Descendants(*group, "color")) {
        groups_[id].push_back({kVertexColorSurface, LinearColor(AttributeOf(*color, "color"))});
      }
    } else if (tag == "texture2dgroup" && textures.contains(AttributeOf(*group, "texid"))) {
      for (const XMLElement* place : Descendants(*group, "tex2coord")) {
        const glm::vec2 uv(ParseNumber(AttributeOf(*place, "u")).value_or(0),
                           1 - ParseNumber(AttributeOf(*place, "v")).value_or(0));
        groups_[id].push_back({.surface = static_cast<int>(surfaces.size()), .uv = uv});
      }
      surfaces.push_back(TexturedSurface(*textures[AttributeOf(*group, "texid")]));
    } else if (tag == "compositematerials") {
      AddMixtures(*group);
    } else if (tag == "multiproperties") {
      AddLayers(*group);
    }
  }
}

Paint Properties::Find(const std::string& group, size_t index) const {
  const auto found = groups_.find(group);
  return found != groups_.end() && index < found->second.size() ? found->second[index] : Paint();
}

// A mixture shows as the material of which it has most.
void Properties::AddMixtures(const XMLElement& group) {
  const std::vector<double> indices = xml::NumbersIn(AttributeOf(group, "matindices"));
  for (const XMLElement* mixture : Descendants(group, "composite")) {
    const std::vector<double> shares = xml::NumbersIn(AttributeOf(*mixture, "values"));
    const size_t most = std::ranges::max_element(shares) - shares.begin();
    const Paint paint = Find(AttributeOf(group, "matid"), IndexAt(indices, most));
    groups_[AttributeOf(group, "id")].push_back(paint);
  }
}

// Layers show as the topmost that has a texture, or else as the topmost.
void Properties::AddLayers(const XMLElement& group) {
  const std::vector<std::string> layers =
      absl::StrSplit(AttributeOf(group, "pids"), ' ', absl::SkipEmpty());
  for (const XMLElement* stack : Descendants(group, "multi")) {
    const std::vector<double> indices = xml::NumbersIn(AttributeOf(*stack, "pindices"));
    Paint shown;
    for (size_t layer = 0; layer < layers.size(); ++layer) {
      const Paint paint = Find(layers[layer], IndexAt(indices, layer));
      if (paint.uv || !shown.uv) shown = paint;
    }
    groups_[AttributeOf(group, "id")].push_back(shown);
  }
}

}  // namespace orrery::assets::threemf
