#include "sim/model/bounds/hulls.h"

#include <algorithm>
#include <span>

#include "sim/model/baked.h"

namespace orrery {
namespace {

// The box in mesh space through which morphs take a vertex. Its node is not set.
Attachment MorphedVertex(const Primitive& primitive, size_t vertex,
                         std::span<const MorphWeightRange> ranges) {
  Attachment box{.heaviest = true, .center = primitive.positions[vertex]};
  for (size_t target = 0; target < ranges.size(); ++target) {
    const std::vector<glm::vec3>& offsets = primitive.morph_targets[target].positions;
    if (offsets.empty()) continue;
    box.center += offsets[vertex] * ((ranges[target].high + ranges[target].low) / 2);
    box.half_size += glm::abs(offsets[vertex]) * ((ranges[target].high - ranges[target].low) / 2);
  }
  return box;
}

Attachment InJointSpace(const Attachment& vertex, const Skin& skin, int joint) {
  const glm::mat4& matrix = skin.inverse_bind_matrices[joint];
  Attachment result{.node = skin.joints[joint], .center = matrix * glm::vec4(vertex.center, 1)};
  for (int axis = 0; axis < 3; ++axis) {
    result.half_size += glm::abs(glm::vec3(matrix[axis])) * vertex.half_size[axis];
  }
  return result;
}

void VisitJoints(const Attachment& vertex, std::span<const uint16_t> joints, const Skin& skin,
                 Skinning skinning, absl::FunctionRef<void(const Attachment&)> visit) {
  for (size_t i = 0; i < joints.size(); ++i) {
    Attachment attachment = InJointSpace(vertex, skin, joints[i]);
    attachment.heaviest = i == 0;
    visit(attachment);
    // Dual quaternions swing a vertex around the joint between two bones, not along the chord.
    const auto is_above = [&](uint16_t other) { return skin.joints[other] < attachment.node; };
    if (skinning == Skinning::kDualQuaternion && std::ranges::any_of(joints, is_above)) {
      const float radius = glm::length(glm::abs(attachment.center) + attachment.half_size);
      visit({.node = attachment.node, .half_size = glm::vec3(radius)});
    }
  }
}

void Include(Box& box, const Attachment& attachment) {
  box.Include(
      Box{attachment.center - attachment.half_size, attachment.center + attachment.half_size});
}

}  // namespace

void ForEachAttachment(const Model& model, const Part& part,
                       absl::FunctionRef<void(const Attachment&)> visit) {
  const MorphRange morphs = model.rig.skeleton.morph_ranges[part.node];
  const auto ranges =
      std::span(model.rig.baked->morph_weight_ranges).subspan(morphs.first, morphs.count);
  for (const Primitive& primitive : model.meshes[part.mesh].primitives) {
    std::vector<bool> seen(primitive.positions.size());
    for (const size_t index : primitive.indices) {
      if (seen[index]) continue;
      seen[index] = true;
      Attachment vertex = MorphedVertex(primitive, index, ranges);
      if (part.skin == kNone || primitive.influences == 0) {
        vertex.node = part.node;
        visit(vertex);
        continue;
      }
      const size_t first = index * primitive.influences;
      size_t count = primitive.influences;
      while (primitive.weights[first + count - 1] == 0) --count;
      VisitJoints(vertex, std::span(primitive.joints).subspan(first, count), model.skins[part.skin],
                  model.skinning, visit);
    }
  }
}

std::vector<Hull> MakeHulls(const Model& model, const std::vector<Part>& parts, int cuts) {
  std::vector<Box> wholes(model.rig.skeleton.size());
  for (const Part& part : parts) {
    ForEachAttachment(model, part, [&](const Attachment& at) { Include(wholes[at.node], at); });
  }

  const size_t cells_per_node = cuts * cuts * cuts;
  std::vector<Box> cells(wholes.size() * cells_per_node);
  for (const Part& part : parts) {
    ForEachAttachment(model, part, [&](const Attachment& at) {
      const Box& whole = wholes[at.node];
      size_t cell = at.node;
      for (int axis = 0; axis < 3; ++axis) {
        const double place = (at.center[axis] - whole.min[axis]) / whole.size()[axis] * cuts;
        cell = cell * cuts + (place > 0 ? static_cast<int>(std::min<double>(place, cuts - 1)) : 0);
      }
      Include(cells[cell], at);
    });
  }

  std::vector<Hull> hulls;
  for (size_t cell = 0; cell < cells.size(); ++cell) {
    if (cells[cell].empty()) continue;
    hulls.push_back(
        {static_cast<int>(cell / cells_per_node), cells[cell].center(), cells[cell].size() / 2.0});
  }
  return hulls;
}

}  // namespace orrery
