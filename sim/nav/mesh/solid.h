#pragma once

#include <memory>
#include <vector>

#include "sim/model/model.h"
#include "sim/model/pose.h"
#include "sim/nav/mesh/triangle.h"

namespace orrery::nav {

// One part of a solid entity's model, in one pose and place. Any thread may read it.
class SolidPart {
 public:
  // `bounds` are those of the whole model in that pose, in model space.
  SolidPart(ModelRef model, int part, std::shared_ptr<const Pose> pose, const Transform& transform,
            const Sphere& bounds);

  const Rectangle& bounds() const { return bounds_; }

  // Appends its triangles, cut to `area`. It stops early once `out` holds more than `limit`.
  void AppendTriangles(const Rectangle& area, size_t limit, std::vector<Triangle>& out) const;

  // Whether the two have the same triangles.
  bool operator==(const SolidPart& other) const;

 private:
  ModelRef model_;
  int part_;
  std::shared_ptr<const Pose> pose_;  // Null for a part that only follows its node.
  glm::dmat4 to_world_;               // From the mesh's space, or with a pose from the model's.
  Rectangle bounds_;
};

// The parts of one entity.
struct Solid {
  Rectangle bounds;
  std::vector<SolidPart> parts;
};

}  // namespace orrery::nav
