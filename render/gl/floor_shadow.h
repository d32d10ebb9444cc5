#pragma once

#include "render/gl/object.h"
#include "render/plan/plan.h"

namespace orrery::render {

// Draws a floor's contact shadow, from a view of what stands on it as seen from below.
class FloorShadow {
 public:
  // Binds and clears the buffer of that view, and returns the matrix from scene space into it.
  glm::mat4 Begin(const Floor& floor);
  // Turns what was drawn there into the shadow.
  void End();
  // With the program of Effect::kFloor, and any vertex array.
  void Draw(const Floor& floor) const;

 private:
  Object heights_;  // All three are made when they are first needed.
  Object framebuffer_;
  Object darkness_;
};

}  // namespace orrery::render
