#pragma once

#include "render/gl/object.h"
#include "render/plan/plan.h"

namespace orrery::render {

// The sun's shadow maps: a layer for each cascade.
class ShadowMaps {
 public:
  // Makes room for all of `shadows`.
  void Prepare(const SunShadows& shadows);
  void BindToDraw(int layer) const;
  void BindToRead() const;

  // These copy the first `layers` to a spare set of maps, and back.
  void Save(int layers);
  void Restore() const;

 private:
  struct Maps {
    static Maps Make(int size, int layers);

    int size = 0;
    int layers = 0;
    Object texture;
  };

  Object framebuffer_{Object::Kind::kFramebuffer};
  Maps maps_;
  Maps previous_;  // Thumbnails and pictures of worlds take turns.
  Maps saved_;
};

}  // namespace orrery::render
