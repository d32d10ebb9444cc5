#include "render/gl/floor_shadow.h"

#include <glm/ext/matrix_transform.hpp>
#include <vector>

#include "render/plan/floor.h"

namespace orrery::render {
namespace {

Object MakeFloorTexture(GLenum layout) {
  Object texture(Object::Kind::kTexture);
  glActiveTexture(GL_TEXTURE0);
  glBindTexture(GL_TEXTURE_2D, texture.name());
  glTexStorage2D(GL_TEXTURE_2D, 1, layout, kFloorTexels, kFloorTexels);
  FilterLinearly(GL_LINEAR);
  glBindTexture(GL_TEXTURE_2D, 0);
  return texture;
}

}  // namespace

glm::mat4 FloorShadow::Begin(const Floor& floor) {
  if (heights_.name() == 0) {
    heights_ = MakeFloorTexture(GL_DEPTH_COMPONENT32F);
    darkness_ = MakeFloorTexture(GL_R16);
    framebuffer_ = Object(Object::Kind::kFramebuffer);
  }
  glBindFramebuffer(GL_FRAMEBUFFER, framebuffer_.name());
  glFramebufferTexture(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, heights_.name(), 0);
  glDrawBuffer(GL_NONE);
  glReadBuffer(GL_NONE);
  glViewport(0, 0, kFloorTexels, kFloorTexels);
  glClear(GL_DEPTH_BUFFER_BIT);

  // Depth runs from 0 on the floor to 1 at the height of its radius.
  const float shrink = 1 / floor.radius;
  const glm::mat4 upwards({shrink, 0, 0, 0}, {0, 0, 2 * shrink, 0}, {0, shrink, 0, 0},
                          {0, 0, -1, 1});
  return glm::translate(upwards, -floor.center);
}

void FloorShadow::End() {
  std::vector<float> heights(kFloorTexels * kFloorTexels);
  glPixelStorei(GL_PACK_ROW_LENGTH, 0);
  glReadPixels(0, 0, kFloorTexels, kFloorTexels, GL_DEPTH_COMPONENT, GL_FLOAT, heights.data());
  glActiveTexture(GL_TEXTURE0);
  glBindTexture(GL_TEXTURE_2D, darkness_.name());
  glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, kFloorTexels, kFloorTexels, GL_RED, GL_FLOAT,
                  ContactShadow(heights).data());
}

void FloorShadow::Draw(const Floor& floor) const {
  glActiveTexture(GL_TEXTURE0);
  glBindTexture(GL_TEXTURE_2D, darkness_.name());
  glBindSampler(0, 0);
  glUniform4f(0, floor.center.x, floor.center.y, floor.center.z, floor.radius);
  glEnable(GL_DEPTH_CLAMP);  // It reaches beyond the near and far planes, which fit the model.
  glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
  glDisable(GL_DEPTH_CLAMP);
}

}  // namespace orrery::render
