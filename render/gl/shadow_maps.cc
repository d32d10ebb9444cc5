#include "render/gl/shadow_maps.h"

#include <utility>

namespace orrery::render {
namespace {

void CopyLayers(const Object& from, const Object& to, int size, int layers) {
  glCopyImageSubData(from.name(), GL_TEXTURE_2D_ARRAY, 0, 0, 0, 0, to.name(), GL_TEXTURE_2D_ARRAY,
                     0, 0, 0, 0, size, size, layers);
}

}  // namespace

ShadowMaps::Maps ShadowMaps::Maps::Make(int size, int layers) {
  Maps maps{size, layers, Object(Object::Kind::kTexture)};
  glActiveTexture(GL_TEXTURE0 + kShadowUnit);
  glBindTexture(GL_TEXTURE_2D_ARRAY, maps.texture.name());
  glTexStorage3D(GL_TEXTURE_2D_ARRAY, 1, GL_DEPTH_COMPONENT16, size, size, layers);
  glTexParameteri(GL_TEXTURE_2D_ARRAY, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
  glTexParameteri(GL_TEXTURE_2D_ARRAY, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
  glTexParameteri(GL_TEXTURE_2D_ARRAY, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
  glTexParameteri(GL_TEXTURE_2D_ARRAY, GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE);
  return maps;
}

void ShadowMaps::Prepare(const SunShadows& shadows) {
  const int layers = static_cast<int>(shadows.cascades.size());
  const auto suits = [&] { return maps_.size == shadows.map_size && maps_.layers >= layers; };
  if (!suits()) std::swap(maps_, previous_);
  if (!suits()) maps_ = Maps::Make(shadows.map_size, layers);
}

void ShadowMaps::BindToDraw(int layer) const {
  glActiveTexture(GL_TEXTURE0 + kShadowUnit);
  glBindTexture(GL_TEXTURE_2D_ARRAY, 0);
  glBindFramebuffer(GL_FRAMEBUFFER, framebuffer_.name());
  glFramebufferTextureLayer(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, maps_.texture.name(), 0, layer);
  glDrawBuffer(GL_NONE);
  glViewport(0, 0, maps_.size, maps_.size);
}

void ShadowMaps::BindToRead() const {
  glActiveTexture(GL_TEXTURE0 + kShadowUnit);
  glBindTexture(GL_TEXTURE_2D_ARRAY, maps_.texture.name());
}

void ShadowMaps::Save(int layers) {
  if (saved_.size != maps_.size || saved_.layers != layers) saved_ = Maps::Make(maps_.size, layers);
  CopyLayers(maps_.texture, saved_.texture, saved_.size, saved_.layers);
}

void ShadowMaps::Restore() const {
  CopyLayers(saved_.texture, maps_.texture, saved_.size, saved_.layers);
}

}  // namespace orrery::render
