#include "render/gl/panorama_textures.h"

#include <algorithm>

#include "render/gl/blocks.h"

namespace orrery::render {

void PanoramaTextures::Bind(const Panorama& panorama) {
  constexpr size_t kMostPanoramas = 8;
  glActiveTexture(GL_TEXTURE0 + kPanoramaUnit);
  const auto found = std::ranges::find(uploaded_, panorama.hash, &Uploaded::hash);
  if (found != uploaded_.end()) {
    std::rotate(uploaded_.begin(), found, found + 1);
    glBindTexture(GL_TEXTURE_2D, uploaded_.front().texture.name());
    return;
  }
  if (uploaded_.size() == kMostPanoramas) uploaded_.pop_back();
  uploaded_.insert(uploaded_.begin(), {panorama.hash, Object(Object::Kind::kTexture)});
  glBindTexture(GL_TEXTURE_2D, uploaded_.front().texture.name());
  glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGB9_E5, Panorama::kWidth, Panorama::kHeight);
  glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, Panorama::kWidth, Panorama::kHeight, GL_RGB,
                  GL_UNSIGNED_INT_5_9_9_9_REV, panorama.texels.data());
  FilterLinearly(GL_LINEAR);
}

}  // namespace orrery::render
