#pragma once

#include <span>
#include <vector>

#include "render/frame/draw_list.h"
#include "render/plan/extent.h"
#include "render/plan/model_info.h"
#include "render/plan/palette.h"

namespace orrery::render {

// One piece of one instance, posed, in scene space.
struct PosedPrimitive {
  const Shape* shape = nullptr;
  int instance = 0;
  glm::mat4 matrix{1};  // Applied after morphing and skinning.
  Extent extent;
  float scale = 1;       // The most that the shape's lengths are stretched.
  float pixel_size = 0;  // PixelSize of its extent.
  bool mirrored = false;
  bool in_view = false;  // Otherwise it can only cast a shadow.
  JointFormat joint_format = JointFormat::kNone;
  int first_joint = 0;  // In the palette.
  int first_morph = 0;
  int morph_count = 0;
  int level = 0;
};

// One instance that has posed primitives.
struct PosedInstance {
  int instance = 0;
  int first_primitive = 0;
  int primitive_count = 0;
  Extent extent;
  bool in_view = false;
};

// The posed contents of a draw list.
struct PosedList {
  std::span<PosedPrimitive> PrimitivesOf(const PosedInstance& posed) {
    return std::span(primitives).subspan(posed.first_primitive, posed.primitive_count);
  }
  std::span<const PosedPrimitive> PrimitivesOf(const PosedInstance& posed) const {
    return std::span(primitives).subspan(posed.first_primitive, posed.primitive_count);
  }

  std::vector<PosedInstance> instances;
  std::vector<PosedPrimitive>
      primitives;  // Reach them through `instances`, which may leave some out.
  std::vector<const ModelInfo*> model_infos;  // For each instance of the list.
};

// Fills `posed_list`, whose `model_infos` are set, and appends the joints and morph weights to the
// palette. What is out of view is left out, unless it is to cast shadows. In a colour picture, an
// instance is posed as its model's proxy if that strays by less than `detail_pixels`.
void PoseList(const DrawList& list, float detail_pixels, PosedList& posed_list,
              std::vector<glm::vec4>& palette);

// Metres for each pixel, at the nearest point of `extent`.
float PixelSize(const DrawList& list, const Extent& extent);

// An instance's pose, which may be the rest pose.
std::span<const glm::mat4> MatricesOf(const DrawList& list, const Instance& instance,
                                      const ModelInfo& info);
std::span<const float> MorphWeightsOf(const DrawList& list, const Instance& instance);

// Model space to scene space.
glm::dmat4 SceneMatrixOf(const DrawList& list, const Instance& instance);

}  // namespace orrery::render
