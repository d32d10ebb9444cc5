#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "assets/import/convert/curve.h"
#include "assets/import/fbx/object_graph.h"

namespace orrery::assets::fbx {

// What one layer does to one property of up to three numbers.
struct Channels {
  // A number without keys has its stated value, or else that of `fallback`.
  glm::dvec3 Evaluate(double time, glm::dvec3 fallback) const;

  std::array<Curve, 3> curves;
  std::array<std::optional<double>, 3> stated;
};

struct Layer {
  const Channels* Find(const Object& object, std::string_view property) const;

  std::map<std::pair<const Object*, std::string_view>, Channels> channels;
  // How it goes on top of the layers before it.
  bool additive = true;
  bool composes_rotations = true;  // Or else it works on each angle.
  bool multiplies_scales = true;
  double percent = 100;
  Channels percent_channels;
};

// FBX's name for a clip. An empty one gives the rest pose.
struct Take {
  std::string name;
  double start = 0;
  double stop = 0;
  std::vector<Layer> layers;
};

// Those that have keys.
std::vector<Take> ReadTakes(const ObjectGraph& graph);

}  // namespace orrery::assets::fbx
