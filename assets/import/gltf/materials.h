#pragma once

#include <array>
#include <map>
#include <vector>

#include "assets/import/gltf/document.h"
#include "assets/import/gltf/specular_glossiness.h"
#include "assets/import/source/image.h"
#include "sim/model/compile/asset.h"

namespace orrery::assets::gltf {

// Adds materials and their images to an asset as they are first asked for. A texture that cannot be
// had is left out, with a warning.
class MaterialReader {
 public:
  struct Use {
    int material = kNone;  // In the asset.
    // The TEXCOORD_n that a primitive with this material must put in each of its two sets.
    std::array<int, 2> uv_sets{0, 1};
  };

  MaterialReader(const Document& document, TextureDecoder& textures, Asset& asset)
      : document_(document), textures_(textures), asset_(asset), specular_glossiness_(asset) {}

  // `index` is the document's, or negative for none.
  Use Read(int index);
  // A primitive's Primitive::variant_materials, where `usual` is its material in the asset.
  std::vector<int> ReadVariants(const tinygltf::Primitive& primitive, int usual);

 private:
  Material Convert(const tinygltf::Material& source);
  void ReadExtensions(const tinygltf::ExtensionMap& extensions, Material& material);
  std::array<int, 2> ChooseUvSets(Material& material);

  template <typename Info>
  Texture ReadTexture(const Info& info) {
    return ReadTexture(info.index, info.texCoord, Member(info.extensions, kTextureTransform));
  }
  Texture ReadTexture(const tinygltf::Value& info);
  Texture ReadTexture(int index, int uv_set, const tinygltf::Value& transform);
  int ReadImage(int index);
  int KeepKtx2(int index);

  static constexpr char kTextureTransform[] = "KHR_texture_transform";

  const Document& document_;
  TextureDecoder& textures_;
  Asset& asset_;
  SpecularGlossinessConverter specular_glossiness_;
  std::map<int, Use> materials_;  // These are by the document's indices.
  std::map<int, int> images_;
  std::map<int, int> ktx2_images_;
};

}  // namespace orrery::assets::gltf
