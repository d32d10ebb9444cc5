#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/math/transform.h"
#include "sim/model/material.h"
#include "sim/model/mesh.h"
#include "sim/model/track.h"

namespace orrery {

// A model as an importer or a generator leaves it: editable, in any node order, and not yet
// trusted. CompileModel makes a Model of it.
struct Asset {
  struct Node {
    std::string name;
    int parent = kNone;
    std::optional<int> source_index;  // Its index in a glTF file.
    NodeTransform rest;
    int mesh = kNone;
    int skin = kNone;
    std::vector<float> morph_weights;  // At rest. Missing ones are 0.
    bool hidden = false;               // With its descendants, until an entity shows it.
  };

  // It runs from time 0 to its last key.
  struct Clip {
    std::string name;
    std::vector<Track> tracks;
    std::vector<Marker> markers;
  };

  std::vector<Node> nodes;
  std::vector<Clip> clips;
  std::vector<Mesh> meshes;
  std::vector<Skin> skins;
  std::vector<Material> materials;
  std::vector<Image> images;
  Skinning skinning = Skinning::kLinear;
  std::vector<std::string> warnings;
  std::vector<std::string> variants;
  std::vector<std::string> ktx2_images;
};

}  // namespace orrery
