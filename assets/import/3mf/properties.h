#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "assets/import/convert/surface.h"
#include "assets/import/xml/xml.h"

namespace orrery::assets::threemf {

// How one corner of a triangle is painted.
struct Paint {
  int surface = 0;
  std::optional<glm::vec4> color;  // Linear.
  std::optional<glm::vec2> uv;
};

// The surfaces that every file has, before those of its materials.
inline constexpr int kPlainSurface = 0;
inline constexpr int kVertexColorSurface = 1;

// The groups of materials, colours and texture coordinates in one part of a package.
class Properties {
 public:
  // Appends a surface for each material and each group of texture coordinates.
  Properties(const xml::XMLElement& model, std::vector<Surface>& surfaces);

  // A group or an index that does not exist gives the plain surface.
  Paint Find(const std::string& group, size_t index) const;

 private:
  void AddMixtures(const xml::XMLElement& group);
  void AddLayers(const xml::XMLElement& group);

  std::map<std::string, std::vector<Paint>> groups_;  // By id.
};

}  // namespace orrery::assets::threemf
