// Turns KHR_materials_pbrSpecularGlossiness into metallic-roughness.

#pragma once

#include <utility>
#include <vector>

#include "sim/model/compile/asset.h"

namespace orrery::assets::gltf {

struct SpecularGlossiness {
  bool operator==(const SpecularGlossiness&) const = default;

  glm::vec4 diffuse{1};
  Texture diffuse_texture;
  glm::vec3 specular{1};
  float glossiness = 1;
  Texture texture;             // The specular colour in sRGB, and the glossiness in alpha.
  bool names_texture = false;  // Also if that could not be read.
};

class SpecularGlossinessConverter {
 public:
  explicit SpecularGlossinessConverter(Asset& asset) : asset_(asset) {}

  // Sets the material's base colour, metalness and roughness, and adds the images that they need.
  void Convert(SpecularGlossiness source, Material& material);

 private:
  Material Converted(const SpecularGlossiness& source);
  Texture AddImage(Image image, Texture mapping);

  Asset& asset_;
  // Many materials may share their textures, which are converted once.
  std::vector<std::pair<SpecularGlossiness, Material>> with_images_;
};

// Takes out the images that no material reads, such as those that were converted.
void DropUnusedImages(Asset& asset);

}  // namespace orrery::assets::gltf
