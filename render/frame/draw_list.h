#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "render/frame/camera.h"
#include "render/frame/environment.h"
#include "render/frame/quality.h"
#include "render/frame/text_overlay.h"
#include "sim/math/region.h"
#include "sim/math/transform.h"
#include "sim/model/hidden_nodes.h"
#include "sim/model/model.h"

namespace orrery::render {

struct Panorama;

struct Instance {
  std::shared_ptr<const Model> model;
  Transform transform;  // Model space to the world.
  // Where its pose starts in the list's `matrices` (one for each node of the model) and
  // `morph_weights` (one for each of the skeleton's). kNone: at rest. Instances may share a pose.
  int first_matrix = kNone;
  int first_morph_weight = kNone;
  glm::vec4 tint{1};  // Linear; multiplies the base colour. Alpha below 1 makes it see-through.
  uint64_t id = 0;    // What an id picture shows.
  HiddenNodes hidden;
  int variant = kNone;  // Of its model's materials.
};

// Lines over a colour picture, for every instance drawn.
// Render workers get its members by position, so add new ones at the end.
struct Overlays {
  bool operator==(const Overlays&) const = default;

  bool skeleton = false;
  bool bounds = false;  // The box around the pose, along the model's axes.
};

// A line over a colour picture. Nothing hides it.
struct WorldLine {
  glm::dvec3 from{0};
  glm::dvec3 to{0};
  glm::vec3 color{1};  // Linear.
  float radius = 1;    // In pixels of a picture that is 512 high.
};

enum class Output : uint8_t { kColor, kDepth, kIds, kNormals, kLast = kNormals };

// All that one picture shows. It refers to no world, so it can be drawn later on another thread.
// Every number in it is finite. Instances that cannot be seen do no harm: the renderer culls them.
struct DrawList {
  double aspect() const { return static_cast<double>(width) / height; }

  bool IsLit() const { return output == Output::kColor && quality.shading != Shading::kUnlit; }
  bool HasSunShadows() const {
    return IsLit() && quality.shadows == Shadows::kSun && environment.sun.intensity > 0;
  }

  // Where to gather instances: the camera's frustum, widened towards the sun when things just
  // outside it could cast shadows into it.
  Frustum Reach() const;

  int width = 512;
  int height = 512;
  Output output = Output::kColor;
  Camera camera;
  Environment environment;
  Quality quality;
  Overlays overlays;

  std::vector<Instance> instances;
  std::vector<glm::mat4> matrices;  // Node space to model space.
  std::vector<float> morph_weights;
  std::vector<WorldLine> lines;
  // It lights the scene in place of the environment's sky. Null for none.
  std::shared_ptr<const Panorama> panorama;
  TextOverlay text;
};

}  // namespace orrery::render
