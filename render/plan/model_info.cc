#include "render/plan/model_info.h"

#include <algorithm>

namespace orrery::render {
namespace {

const Material& MaterialOf(const Model& model, const Primitive& primitive, int variant) {
  static const auto* const kDefault = new Material;
  const int material = primitive.MaterialIn(variant);
  return material == kNone ? *kDefault : model.materials[material];
}

// A skinned vertex is an average of where its joints would each put it, so these boxes, each
// carried by its joint, hold the shape in any pose.
void MeasureJoints(const Primitive& primitive, Shape& shape) {
  if (primitive.influences == 0) return;
  std::vector<Extent> extents(std::ranges::max(primitive.joints) + 1);
  for (size_t i = 0; i < primitive.joints.size(); ++i) {
    if (primitive.weights[i] == 0) continue;
    const glm::vec3& position = primitive.positions[i / primitive.influences];
    extents[primitive.joints[i]].Include({position, position});
    shape.influences = std::max(shape.influences, static_cast<int>(i % primitive.influences) + 1);
  }
  for (int joint = 0; joint < std::ssize(extents); ++joint) {
    if (!extents[joint].empty()) shape.joint_extents.push_back({joint, extents[joint]});
  }
}

Shape Measure(const Model& model, const Primitive& primitive, int variant) {
  Shape shape{.primitive = &primitive, .material = &MaterialOf(model, primitive, variant)};
  for (const glm::vec3& position : primitive.positions) shape.extent.Include({position, position});
  MeasureJoints(primitive, shape);
  for (const MorphTarget& target : primitive.morph_targets) {
    float reach = 0;
    for (const glm::vec3& offset : target.positions) reach = std::max(reach, glm::length(offset));
    shape.morph_reaches.push_back(reach);
  }
  return shape;
}

std::vector<glm::mat4> RestMatrices(const Skeleton& skeleton) {
  std::vector<glm::mat4> matrices(skeleton.size());
  for (int node = 0; node < skeleton.size(); ++node) {
    const int parent = skeleton.parents[node];
    const glm::mat4 local = skeleton.rest[node].ToMatrix();
    matrices[node] = parent == kNone ? local : matrices[parent] * local;
  }
  return matrices;
}

}  // namespace

int64_t Shape::TrianglesAt(int level) const {
  const int64_t count = std::ssize(IndicesAt(level));
  if (primitive->topology == Topology::kTriangles) return count / 3;
  return primitive->topology == Topology::kLines ? count / 2 : count;
}

ModelInfo::ModelInfo(const Model& model, int variant)
    : model(&model), rest_matrices(RestMatrices(model.rig.skeleton)) {
  std::vector<int> first_shapes;  // For each mesh, and one past the last.
  for (const Mesh& mesh : model.meshes) {
    first_shapes.push_back(std::ssize(shapes));
    for (const Primitive& primitive : mesh.primitives) {
      if (primitive.indices.empty()) continue;
      shapes.push_back(Measure(model, primitive, variant));
    }
  }
  first_shapes.push_back(std::ssize(shapes));

  for (const Part& part : model.parts) {
    for (int shape = first_shapes[part.mesh]; shape < first_shapes[part.mesh + 1]; ++shape) {
      pieces.push_back({shape, part.node, shapes[shape].influences > 0 ? part.skin : kNone});
    }
  }
  std::ranges::stable_sort(pieces, {}, &Piece::skin);
}

}  // namespace orrery::render
