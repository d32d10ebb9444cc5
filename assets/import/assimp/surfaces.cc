#include <initializer_list>

#include "assets/import/assimp/convert.h"

namespace orrery::assets::assimp {
namespace {

template <typename T>
T Get(const aiMaterial& material, const char* key, unsigned type, unsigned index,
      const T& fallback) {
  T value = fallback;
  return material.Get(key, type, index, value) == aiReturn_SUCCESS ? value : fallback;
}

Wrap WrapOf(int mode) {
  if (mode == aiTextureMapMode_Mirror) return Wrap::kMirror;
  return mode == aiTextureMapMode_Wrap ? Wrap::kRepeat : Wrap::kClamp;
}

// The first texture of any of these types.
Surface::Map ReadMap(const aiScene& scene, const aiMaterial& material,
                     std::initializer_list<aiTextureType> types) {
  for (const aiTextureType type : types) {
    const aiString name = Get(material, AI_MATKEY_TEXTURE(type, 0), aiString());
    if (name.length == 0) continue;

    Surface::Map map = {.name = TextOf(name)};
    const aiTexture* embedded = scene.GetEmbeddedTexture(name.C_Str());
    if (embedded && embedded->mHeight == 0) {  // Its width is then the size of an image file.
      map.embedded.assign(reinterpret_cast<const char*>(embedded->pcData), embedded->mWidth);
    }
    const aiUVTransform placement = Get(material, AI_MATKEY_UVTRANSFORM(type, 0), aiUVTransform());
    map.sampling = {
        .uv_set = Get(material, AI_MATKEY_UVWSRC(type, 0), 0) == 1 ? 1 : 0,
        .wrap_u = WrapOf(Get(material, AI_MATKEY_MAPPINGMODE_U(type, 0), 0)),
        .wrap_v = WrapOf(Get(material, AI_MATKEY_MAPPINGMODE_V(type, 0), 0)),
        .offset = {placement.mTranslation.x, placement.mTranslation.y},
        .rotation_radians = placement.mRotation,
        .scale = {placement.mScaling.x, placement.mScaling.y},
    };
    FlipVertically(map.sampling);
    return map;
  }
  return {};
}

Surface ReadSurface(const aiScene& scene, const aiMaterial& material) {
  const auto map = [&](std::initializer_list<aiTextureType> types) {
    return ReadMap(scene, material, types);
  };
  const aiColor4D color = Get(material, AI_MATKEY_COLOR_DIFFUSE, aiColor4D(0.8F, 0.8F, 0.8F, 1));
  const aiColor4D emissive = Get(material, AI_MATKEY_COLOR_EMISSIVE, aiColor4D());
  const float roughness = Get(material, AI_MATKEY_ROUGHNESS_FACTOR, 0.0F);
  return {
      .name = TextOf(Get(material, AI_MATKEY_NAME, aiString())),
      .color = {color.r, color.g, color.b},
      .color_map = map({aiTextureType_DIFFUSE}),
      .opacity = Get(material, AI_MATKEY_OPACITY, color.a),
      .opacity_map = map({aiTextureType_OPACITY}),
      .emissive = {emissive.r, emissive.g, emissive.b},
      .emissive_map = map({aiTextureType_EMISSIVE}),
      .normal_map = map({aiTextureType_NORMALS, aiTextureType_HEIGHT}),
      .shininess = Get(material, AI_MATKEY_SHININESS, 0.0F),
      .roughness = roughness > 0 ? std::optional(roughness) : std::nullopt,
      .roughness_map = map({aiTextureType_DIFFUSE_ROUGHNESS}),
      .metallic = Get(material, AI_MATKEY_METALLIC_FACTOR, 0.0F),
      .metallic_map = map({aiTextureType_METALNESS}),
      .double_sided = Get(material, AI_MATKEY_TWOSIDED, 0) != 0,
  };
}

}  // namespace

std::vector<Surface> ReadSurfaces(const aiScene& scene) {
  std::vector<Surface> surfaces;
  for (const aiMaterial* material : std::span(scene.mMaterials, scene.mNumMaterials)) {
    surfaces.push_back(ReadSurface(scene, *material));
  }
  return surfaces;
}

}  // namespace orrery::assets::assimp
