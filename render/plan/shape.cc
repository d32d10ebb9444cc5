#include "render/plan/shape.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "render/plan/solids.h"

namespace orrery::render {
namespace {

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

// The square root of the mean area, where each triangle counts as much as it covers. A large mesh
// is sampled.
float TriangleSize(const Primitive& primitive, std::span<const uint32_t> indices) {
  constexpr size_t kMostTriangles = 20'000;
  if (primitive.topology != Topology::kTriangles) return std::numeric_limits<float>::infinity();
  const size_t step = 3 * (1 + indices.size() / 3 / kMostTriangles);
  double sum = 0;
  double sum_of_squares = 0;
  for (size_t i = 0; i < indices.size(); i += step) {
    const auto corner = [&](int k) { return glm::dvec3(primitive.positions[indices[i + k]]); };
    const double area = glm::length(glm::cross(corner(1) - corner(0), corner(2) - corner(0))) / 2;
    sum += area;
    sum_of_squares += area * area;
  }
  return sum > 0 ? static_cast<float>(std::sqrt(sum_of_squares / sum)) : 0;
}

bool IsFaceted(const Primitive& primitive) {
  if (primitive.topology != Topology::kTriangles || primitive.normals.empty() ||
      primitive.influences > 0 || !primitive.morph_targets.empty()) {
    return false;
  }
  const auto differ = [&](uint32_t a, uint32_t b) {
    constexpr float kTolerance = 0.1F;
    return glm::distance(primitive.normals[a], primitive.normals[b]) > kTolerance ||
           (!primitive.colors.empty() &&
            glm::distance(primitive.colors[a], primitive.colors[b]) > kTolerance);
  };
  const std::vector<uint32_t>& indices = primitive.indices;
  for (size_t i = 0; i < indices.size(); i += 3) {
    if (differ(indices[i], indices[i + 1]) || differ(indices[i], indices[i + 2])) return false;
  }
  return true;
}

}  // namespace

Shape Shape::Of(const Primitive& primitive, const Material& material) {
  Shape shape{.primitive = &primitive, .material = &material};
  for (const glm::vec3& position : primitive.positions) shape.extent.Include({position, position});
  MeasureJoints(primitive, shape);
  for (const MorphTarget& target : primitive.morph_targets) {
    float reach = 0;
    for (const glm::vec3& offset : target.positions) reach = std::max(reach, glm::length(offset));
    shape.morph_reaches.push_back(reach);
  }
  for (int level = 0; level < shape.level_count(); ++level) {
    shape.triangle_sizes.push_back(TriangleSize(primitive, shape.IndicesAt(level)));
  }
  shape.faceted = IsFaceted(primitive);
  return shape;
}

const Shape::SolidsFirst& Shape::SolidsFirstAt(int level) const {
  const auto [entry, added] = solids_by_level.try_emplace(level);
  SolidsFirst& sorted = entry->second;
  if (added) {
    sorted.indices = IndicesAt(level);
    sorted.solid_indices = PutSolidsFirst(*primitive, sorted.indices);
  }
  return sorted;
}

int64_t Shape::TrianglesAt(int level) const {
  const int64_t count = std::ssize(IndicesAt(level));
  if (primitive->topology == Topology::kTriangles) return count / 3;
  return primitive->topology == Topology::kLines ? count / 2 : count;
}

}  // namespace orrery::render
