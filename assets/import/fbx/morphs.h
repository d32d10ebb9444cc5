#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "assets/import/fbx/object_graph.h"
#include "assets/import/fbx/property.h"

namespace orrery::assets::fbx {

// One slider, which passes through one or more shapes. Each shape is a morph target.
struct MorphChannel {
  struct Shape {
    std::string name;
    const Record* record = nullptr;
    double percent = 100;  // Where the slider shows it alone.
  };

  // Adds the weight of each shape.
  void AddWeights(double percent, std::vector<float>& weights) const;

  const Object* owner = nullptr;
  std::string_view property;  // The slider.
  std::vector<Shape> shapes;  // By percent.
};

// The object that holds a model's polygons: a Geometry, or in version 6 the Model. Or null.
const Object* GeometryOf(const Object& model);

std::vector<MorphChannel> MorphChannelsOf(const Object& model);

}  // namespace orrery::assets::fbx
