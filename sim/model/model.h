#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sim/model/material.h"
#include "sim/model/mesh.h"
#include "sim/model/rig.h"

namespace orrery {

// A mesh at a node. A primitive is skinned if it has influences and the part has a skin; any other
// follows the node.
struct Part {
  int node = 0;
  int mesh = 0;
  int skin = kNone;
};

// Shared between threads and never changed: it holds no pose. Every index in it is in range and
// every number finite.
struct Model {
  // A variant by its name, or else its index in decimal. The error lists some that exist.
  absl::StatusOr<int> FindVariant(std::string_view name) const;

  Rig rig;
  std::vector<Part> parts;
  std::vector<Mesh> meshes;
  std::vector<Skin> skins;
  std::vector<Material> materials;
  std::vector<Image> images;
  Skinning skinning = Skinning::kLinear;
  std::vector<std::string> warnings;
  std::vector<std::string> variants;     // Sets of materials to choose from. Unique and not empty.
  std::vector<int> hidden_nodes;         // Rising. Not drawn, nor their descendants, unless shown.
  std::vector<std::string> ktx2_images;  // Files that are exported, but cannot be decoded.
};

// One revision of a model, as the library serves it and entities hold it.
struct NamedModel {
  const Rig& rig() const { return model->rig; }

  std::string name;
  uint64_t revision = 0;
  std::string hash;  // Of its content, in hexadecimal.
  std::shared_ptr<const Model> model;
};

using ModelRef = std::shared_ptr<const NamedModel>;

}  // namespace orrery
