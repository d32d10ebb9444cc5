#include "render/plan/overlay.h"

#include <algorithm>

#include "sim/model/deform.h"

namespace orrery::render {
namespace {

struct LineStyle {
  glm::vec3 color;
  float radius;  // In pixels, for an instance that fills a picture of 512.
};

constexpr LineStyle kBone{{0.0F, 0.8F, 1.0F}, 1.2F};
constexpr LineStyle kJoint{{1.0F, 0.15F, 0.6F}, 2.8F};
constexpr LineStyle kBounds{{0.2F, 0.9F, 0.2F}, 0.8F};

class LineWriter {
 public:
  // Draws in the world.
  LineWriter(const DrawList& list, const glm::mat4& to_clip, std::vector<Stroke>& strokes)
      : to_clip_(glm::dmat4(to_clip) * Transform{.position = -list.camera.eye}.ToMatrix()),
        size_(list.width, list.height),
        thickness_(static_cast<float>(list.height) / 512),
        strokes_(strokes) {}

  // Draws in one instance's model space.
  LineWriter(const DrawList& list, const PosedInstance& posed, const glm::mat4& to_clip,
             std::vector<Stroke>& strokes)
      : to_clip_(glm::dmat4(to_clip) * SceneMatrixOf(list, list.instances[posed.instance])),
        size_(list.width, list.height),
        strokes_(strokes) {
    const double share = 2 * glm::length(posed.extent.half()) /
                         list.camera.HeightAt(glm::length(posed.extent.center()));
    thickness_ = static_cast<float>(std::min(1.0, share) * list.height / 512);
  }

  void Line(const glm::dvec3& from, const glm::dvec3& to, const LineStyle& style) {
    glm::dvec4 a = to_clip_ * glm::dvec4(from, 1);
    glm::dvec4 b = to_clip_ * glm::dvec4(to, 1);
    for (int axis = 0; axis < 2; ++axis) {
      if (!Clip(axis, 1, a, b) || !Clip(axis, -1, a, b)) return;
    }
    if (!(a.w > 0 && b.w > 0)) return;
    strokes_.push_back(
        {Pixel(a), Pixel(b), style.color, std::max(0.5F, style.radius * thickness_)});
  }

 private:
  // Cuts a line at one side of the screen, and says whether any is left.
  static bool Clip(int axis, int side, glm::dvec4& a, glm::dvec4& b) {
    const double a_inside = a.w + side * a[axis];
    const double b_inside = b.w + side * b[axis];
    if (a_inside < 0 && b_inside < 0) return false;
    if (a_inside < 0 || b_inside < 0) {
      (a_inside < 0 ? a : b) = glm::mix(a, b, a_inside / (a_inside - b_inside));
    }
    return true;
  }

  glm::vec2 Pixel(const glm::dvec4& clip) const {
    return (glm::dvec2(clip.x, -clip.y) / clip.w + 1.0) * 0.5 * size_;
  }

  glm::dmat4 to_clip_;
  glm::dvec2 size_;
  float thickness_ = 1;
  std::vector<Stroke>& strokes_;
};

// The joints of a model's skins, or every node of a model without one.
void DrawSkeleton(const Model& model, std::span<const glm::mat4> matrices, LineWriter& lines) {
  std::vector<bool> shown(matrices.size(), model.skins.empty());
  for (const Skin& skin : model.skins) {
    for (const int joint : skin.joints) shown[joint] = true;
  }
  const std::vector<int>& parents = model.rig.skeleton.parents;
  for (size_t node = 0; node < shown.size(); ++node) {
    if (!shown[node]) continue;
    int above = parents[node];
    while (above != kNone && !shown[above]) above = parents[above];
    if (above != kNone) lines.Line(matrices[above][3], matrices[node][3], kBone);
  }
  for (size_t node = 0; node < shown.size(); ++node) {
    if (shown[node]) lines.Line(matrices[node][3], matrices[node][3], kJoint);
  }
}

void DrawBox(const Box& box, LineWriter& lines) {
  if (box.empty()) return;
  const Extent extent{box.min, box.max};
  for (int corner = 0; corner < 8; ++corner) {
    for (const int axis : {1, 2, 4}) {
      if (!(corner & axis))
        lines.Line(extent.corner(corner), extent.corner(corner | axis), kBounds);
    }
  }
}

}  // namespace

void PlanOverlays(const DrawList& list, const PosedList& posed_list, const glm::mat4& to_clip,
                  std::vector<Stroke>& strokes) {
  LineWriter in_world(list, to_clip, strokes);
  for (const WorldLine& line : list.lines)
    in_world.Line(line.from, line.to, {line.color, line.radius});
  if (list.overlays == Overlays{}) return;
  for (const PosedInstance& posed : posed_list.instances) {
    if (!posed.in_view) continue;
    const Instance& instance = list.instances[posed.instance];
    const auto matrices = MatricesOf(list, instance, *posed_list.model_infos[posed.instance]);
    LineWriter lines(list, posed, to_clip, strokes);
    if (list.overlays.bounds) {
      const auto weights = MorphWeightsOf(list, instance);
      const Pose pose{
          {matrices.begin(), matrices.end()}, {weights.begin(), weights.end()}, instance.hidden};
      DrawBox(ExactBounds(*instance.model, pose), lines);
    }
    if (list.overlays.skeleton) DrawSkeleton(*instance.model, matrices, lines);
  }
}

}  // namespace orrery::render
