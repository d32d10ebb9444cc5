#pragma once

#include <absl/container/flat_hash_map.h>

#include <map>
#include <string_view>
#include <vector>

#include "assets/import/convert/surface.h"
#include "assets/import/fbx/object_graph.h"
#include "assets/import/fbx/polygons.h"

namespace orrery::assets::fbx {

// Collects the materials that meshes use, each once.
class Materials {
 public:
  explicit Materials(const ObjectGraph& graph);

  // The index among surfaces() for a group of the model's polygons.
  int Use(const Object& model, const Polygons& polygons, const PolygonGroup& group);

  const std::vector<Surface>& surfaces() const { return surfaces_; }

 private:
  Surface ReadSurface(const Object& material, const Polygons& polygons) const;
  Surface::Map ReadMap(const Object* texture, const Polygons& polygons) const;

  bool binary_;
  // A file is embedded once, however many textures name it.
  absl::flat_hash_map<std::string_view, const Record*> contents_;
  std::map<std::pair<const Object*, const Object*>, int> indices_;
  std::vector<Surface> surfaces_;
};

}  // namespace orrery::assets::fbx
