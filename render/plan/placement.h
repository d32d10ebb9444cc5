#pragma once

#include <span>
#include <vector>

#include "render/frame/draw_list.h"
#include "render/plan/extent.h"
#include "render/plan/layout.h"
#include "render/plan/palette.h"

namespace orrery::render {

// One piece of one instance, posed, in scene space.
struct Placement {
  const Shape* shape = nullptr;
  int instance = 0;
  glm::mat4 matrix{1};  // Applied after morphing and skinning.
  Extent extent;
  float scale = 1;  // The most that the shape's lengths are stretched.
  bool mirrored = false;
  bool in_view = false;  // Otherwise it can only cast a shadow.
  JointFormat joint_format = JointFormat::kNone;
  int first_joint = 0;  // In the palette.
  int first_morph = 0;
  int morph_count = 0;
  int level = 0;
};

// One instance that has placements.
struct Figure {
  int instance = 0;
  int first_placement = 0;
  int placement_count = 0;
  Extent extent;
  bool in_view = false;
};

// The posed contents of a draw list.
struct Stage {
  std::span<Placement> PlacementsOf(const Figure& figure) {
    return std::span(placements).subspan(figure.first_placement, figure.placement_count);
  }
  std::span<const Placement> PlacementsOf(const Figure& figure) const {
    return std::span(placements).subspan(figure.first_placement, figure.placement_count);
  }

  std::vector<Figure> figures;
  std::vector<Placement> placements;   // Reach them through `figures`, which may leave some out.
  std::vector<const Layout*> layouts;  // For each instance of the list.
};

// Fills the stage from the list and its `layouts`, and the palette with the joints and morph
// weights. What is out of view is left out, unless it is to cast shadows.
void Place(const DrawList& list, Stage& stage, std::vector<glm::vec4>& palette);

// An instance's pose, which may be the rest pose.
std::span<const glm::mat4> MatricesOf(const DrawList& list, const Instance& instance,
                                      const Layout& layout);
std::span<const float> MorphWeightsOf(const DrawList& list, const Instance& instance);

// Model space to scene space.
glm::dmat4 SceneMatrixOf(const DrawList& list, const Instance& instance);

}  // namespace orrery::render
