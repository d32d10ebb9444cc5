#include "sim/model/bounds/measure.h"

#include <algorithm>
#include <span>

#include "sim/model/baked.h"
#include "sim/model/bounds/hulls.h"
#include "sim/model/bounds/reach.h"
#include "sim/model/bounds/sweep.h"
#include "sim/model/deform.h"

namespace orrery {
namespace {

// In poses of one node. Below the first, hulls are cut finer and frames split; above the second,
// clips are not swept at all.
constexpr size_t kThoroughWork = 2'000'000;
constexpr size_t kMostWork = 20'000'000;

// For each node, whether a clip moves it or one of its ancestors.
std::vector<bool> MovingNodes(const Rig& rig) {
  std::vector<bool> moving;
  for (int node = 0; node < rig.skeleton.size(); ++node) {
    const int parent = rig.skeleton.parents[node];
    moving.push_back(rig.baked->node_ranges[node].animated || (parent != kNone && moving[parent]));
  }
  return moving;
}

bool Moves(const Model& model, const Part& part, const std::vector<bool>& moving) {
  const MorphRange morphs = model.rig.skeleton.morph_ranges[part.node];
  const auto weights =
      std::span(model.rig.baked->morph_weight_ranges).subspan(morphs.first, morphs.count);
  return moving[part.node] ||
         std::ranges::any_of(weights, [](const auto& range) { return range.low < range.high; }) ||
         (part.skin != kNone && std::ranges::any_of(model.skins[part.skin].joints,
                                                    [&](int joint) { return moving[joint]; }));
}

void MeasureNodes(Model& model) {
  Rig& rig = model.rig;
  rig.part_boxes.assign(rig.skeleton.size(), Box());
  rig.node_reaches.assign(rig.skeleton.size(), 0);
  for (const Part& part : model.parts) {
    ForEachAttachment(model, part, [&](const Attachment& at) {
      // A reach of 0 means no geometry, so a vertex at the very origin counts as just off it.
      const float reach = std::max(glm::length(glm::abs(at.center) + at.half_size), 1e-20F);
      rig.node_reaches[at.node] = std::max(rig.node_reaches[at.node], reach);
      if (!at.heaviest) return;
      rig.part_boxes[at.node].Include(Box{at.center - at.half_size, at.center + at.half_size});
    });
  }
}

// The most that a part's mesh is ever magnified in model space.
double MagnificationOf(const Model& model, const Part& part, std::span<const double> node_scales) {
  double largest = node_scales[part.node];
  if (part.skin == kNone) return largest;
  const Skin& skin = model.skins[part.skin];
  for (size_t i = 0; i < skin.joints.size(); ++i) {
    // No eigenvalue of a symmetric matrix is above its largest row sum.
    const glm::dmat3 basis(skin.inverse_bind_matrices[i]);
    const glm::dmat3 square = glm::transpose(basis) * basis;
    const glm::dvec3 sums = glm::abs(square[0]) + glm::abs(square[1]) + glm::abs(square[2]);
    largest = std::max(largest, node_scales[skin.joints[i]] * std::sqrt(MaxComponent(sums)));
  }
  return largest;
}

void MeasureMorphs(Model& model) {
  Rig& rig = model.rig;
  std::vector<double> scales;
  for (int node = 0; node < rig.skeleton.size(); ++node) {
    const int parent = rig.skeleton.parents[node];
    scales.push_back((parent == kNone ? 1 : scales[parent]) *
                     LargestScale(rig.baked->node_ranges[node].scales));
  }
  rig.morph_reaches.assign(rig.skeleton.morph_names.size(), 0);
  for (const Part& part : model.parts) {
    const MorphRange morphs = rig.skeleton.morph_ranges[part.node];
    if (morphs.count == 0) continue;
    const auto magnification = static_cast<float>(MagnificationOf(model, part, scales));
    for (const Primitive& primitive : model.meshes[part.mesh].primitives) {
      for (int target = 0; target < morphs.count; ++target) {
        float& reach = rig.morph_reaches[morphs.first + target];
        for (const glm::vec3& offset : primitive.morph_targets[target].positions) {
          reach = std::max(reach, glm::length(offset) * magnification);
        }
      }
    }
  }
}

// Finds the extent of a model: exactly for the parts that never move, by hulls for the others.
class ExtentFinder {
 public:
  explicit ExtentFinder(const Model& model)
      : model_(model),
        rig_(model.rig),
        rest_{MatricesOf(rig_.skeleton, rig_.skeleton.rest), rig_.skeleton.rest_morph_weights},
        rest_box_(ExactBounds(model, rest_)),
        work_(CountFrames(rig_) * rig_.skeleton.size()) {
    const std::vector<bool> moving = MovingNodes(rig_);
    std::vector<Part> moving_parts;
    for (const Part& part : model.parts) {
      (Moves(model, part, moving) ? moving_parts : still_parts_).push_back(part);
    }
    // Eight hulls cost about as much as posing their node.
    const int cuts = work_ * 64 <= kThoroughWork ? 4 : work_ * 4 <= kThoroughWork ? 2 : 1;
    hulls_ = MakeHulls(model, moving_parts, cuts);
  }

  Extent Find() const {
    if (rest_box_.empty()) return {};
    const Extent first = Around(rest_box_.center());
    // A clip that travels leaves the rest pose far from the middle.
    if (glm::distance(first.box.center(), first.sphere.center) <= 0.05 * first.sphere.radius) {
      return first;
    }
    const Extent second = Around(first.box.center());
    return second.sphere.radius < first.sphere.radius ? second : first;
  }

 private:
  Extent Around(const glm::dvec3& center) const {
    Extent extent{.sphere = {center, 0}};
    if (!hulls_.empty()) IncludeMovingParts(extent);
    for (const Part& part : still_parts_) {
      for (const Primitive& primitive : model_.meshes[part.mesh].primitives) {
        const std::vector<glm::vec3> positions = DeformedPositions(model_, part, primitive, rest_);
        for (const uint32_t index : primitive.indices) {
          const glm::dvec3 position = positions[index];
          extent.box.Include(position);
          extent.sphere.radius = std::max(extent.sphere.radius, glm::distance(position, center));
        }
      }
    }
    return extent;
  }

  void IncludeMovingParts(Extent& extent) const {
    if (work_ > kMostWork) {
      IncludeReaches(extent);
    } else {
      const auto max_steps = static_cast<int>(std::clamp<size_t>(kThoroughWork / work_, 1, 8));
      Sweep(rig_, hulls_, 0.01 * glm::length(rest_box_.size()), max_steps, extent);
    }
    // For rounding, and for what baking leaves between frames.
    const double margin = 1e-3 * extent.sphere.radius + 1e-6 * glm::length(extent.sphere.center);
    extent.box = {extent.box.min - margin, extent.box.max + margin};
    extent.sphere.radius += margin;
  }

  void IncludeReaches(Extent& extent) const {
    for (int root = 0; root < rig_.skeleton.size(); root = rig_.baked->subtree_ends[root]) {
      const std::optional<Sphere> reach = ReachOf(rig_, rig_.baked->node_ranges, root);
      if (!reach) continue;
      extent.box.Include(Box{reach->center - reach->radius, reach->center + reach->radius});
      extent.sphere.radius = std::max(
          extent.sphere.radius, glm::distance(reach->center, extent.sphere.center) + reach->radius);
    }
  }

  const Model& model_;
  const Rig& rig_;
  Pose rest_;
  Box rest_box_;
  size_t work_;
  std::vector<Part> still_parts_;
  std::vector<Hull> hulls_;
};

}  // namespace

void Measure(Model& model) {
  MeasureNodes(model);
  MeasureMorphs(model);
  const Extent extent = ExtentFinder(model).Find();
  model.rig.box = extent.box;
  model.rig.sphere = extent.sphere;
}

}  // namespace orrery
