#include "render/gl/gpu_materials.h"

#include <algorithm>
#include <bit>
#include <span>

namespace orrery::render {
namespace {

GLint ToGl(Wrap wrap) {
  if (wrap == Wrap::kRepeat) return GL_REPEAT;
  return wrap == Wrap::kClamp ? GL_CLAMP_TO_EDGE : GL_MIRRORED_REPEAT;
}

Object MakeSampler(const Texture& texture) {
  Object sampler(Object::Kind::kSampler);
  glSamplerParameteri(sampler.name(), GL_TEXTURE_WRAP_S, ToGl(texture.wrap_u));
  glSamplerParameteri(sampler.name(), GL_TEXTURE_WRAP_T, ToGl(texture.wrap_v));
  glSamplerParameteri(sampler.name(), GL_TEXTURE_MIN_FILTER,
                      texture.mipmaps ? GL_LINEAR_MIPMAP_LINEAR : GL_LINEAR);
  glSamplerParameteri(sampler.name(), GL_TEXTURE_MAG_FILTER,
                      texture.nearest ? GL_NEAREST : GL_LINEAR);
  return sampler;
}

}  // namespace

void GpuMaterials::Bind(const Model& model, const Material& material, uint32_t maps) {
  const GpuMaterial& uploaded = GpuMaterialOf(material);
  glBindBufferBase(GL_UNIFORM_BUFFER, kMaterialBinding, uploaded.block.name());
  for (int map = 0; map < kMapCount; ++map) {
    if (!(maps & (1 << map))) continue;
    const Image& image = model.images[TexturesOf(material)[map]->image];
    glActiveTexture(GL_TEXTURE0 + UnitOf(map));
    glBindTexture(GL_TEXTURE_2D, TextureOf(image, IsSrgb(map)).name());
    glBindSampler(UnitOf(map), uploaded.samplers[map].name());
  }
}

const GpuMaterials::GpuMaterial& GpuMaterials::GpuMaterialOf(const Material& material) {
  const auto [entry, added] = materials_.try_emplace(&material);
  GpuMaterial& uploaded = entry->second;
  if (!added) return uploaded;

  const MaterialBlock block = MaterialBlockOf(material);
  uploaded.block = Object(Object::Kind::kBuffer);
  Fill(GL_UNIFORM_BUFFER, uploaded.block, std::span(&block, 1), GL_STATIC_DRAW);
  bytes_ += sizeof(block);
  for (int map = 0; map < kMapCount; ++map) {
    const Texture& texture = *TexturesOf(material)[map];
    if (texture.image != kNone) uploaded.samplers[map] = MakeSampler(texture);
  }
  return uploaded;
}

const Object& GpuMaterials::TextureOf(const Image& image, bool srgb) {
  const auto [entry, added] = textures_.try_emplace({&image, srgb});
  Object& texture = entry->second;
  if (!added) return texture;

  texture = Object(Object::Kind::kTexture);
  glBindTexture(GL_TEXTURE_2D, texture.name());
  const int levels = std::bit_width(static_cast<unsigned>(std::max(image.width, image.height)));
  glTexStorage2D(GL_TEXTURE_2D, levels, srgb ? GL_SRGB8_ALPHA8 : GL_RGBA8, image.width,
                 image.height);
  glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, image.width, image.height, GL_RGBA, GL_UNSIGNED_BYTE,
                  image.rgba.data());
  glGenerateMipmap(GL_TEXTURE_2D);
  bytes_ += image.rgba.size() * 4 / 3;
  return texture;
}

}  // namespace orrery::render
