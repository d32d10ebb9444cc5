#include "render/proxy/projection.h"

#include <algorithm>
#include <limits>

#include "sim/model/triangle_bvh.h"

namespace orrery::render {
namespace {

// Squared distances count this many times to a face of another node, or to one that faces away.
constexpr float kOtherNodePenalty = 1.5F;
constexpr float kFacingAwayPenalty = 16;

// The barycentric weights of the triangle's nearest point to the origin.
glm::vec3 NearestWeights(const glm::mat3& corners, const glm::vec3& normal) {
  glm::vec3 weights;
  for (int i = 0; i < 3; ++i) {
    weights[i] = glm::dot(glm::cross(corners[(i + 1) % 3], corners[(i + 2) % 3]), normal);
  }
  const float sum = weights.x + weights.y + weights.z;
  if (std::min({weights.x, weights.y, weights.z}) >= 0 && sum > 0) return weights / sum;

  glm::vec3 nearest(1, 0, 0);
  float least = std::numeric_limits<float>::infinity();
  for (int from = 0; from < 3; ++from) {
    const int to = (from + 1) % 3;
    if (weights[(from + 2) % 3] > 0) continue;  // The origin is on this edge's inner side.
    const glm::vec3 edge = corners[to] - corners[from];
    const float along =
        std::clamp(-glm::dot(corners[from], edge) / (LengthSquared(edge) + 1e-20F), 0.0F, 1.0F);
    if (const float squared = LengthSquared(corners[from] + edge * along); squared < least) {
      least = squared;
      nearest = glm::vec3(0);
      nearest[from] = 1 - along;
      nearest[to] = along;
    }
  }
  return nearest;
}

}  // namespace

std::vector<ProjectedSample> ProjectSamples(std::span<const Surface::Sample> samples,
                                            const SimplifiedSurface& simplified) {
  Primitive mesh;
  std::vector<glm::vec3> normals;
  for (const auto& [points, original] : simplified.faces) {
    for (const uint32_t point : points) {
      mesh.indices.push_back(mesh.positions.size());
      mesh.positions.push_back(simplified.points[point].position);
    }
    const glm::vec3 area_vector = AreaVector(simplified.points, points);
    normals.push_back(area_vector / (glm::length(area_vector) + 1e-20F));
  }
  const TriangleBvh bvh(mesh);

  std::vector<ProjectedSample> projected(samples.size());
  for (size_t i = 0; i < samples.size(); ++i) {
    const Surface::Sample& sample = samples[i];
    const glm::vec3& at = sample.position;
    const auto entry = [&](const TriangleBvh::Bounds& bounds) {
      return LengthSquared(glm::clamp(at, bounds.min, bounds.max) - at);
    };
    float least = std::numeric_limits<float>::infinity();
    bvh.Traverse(TriangleBvh::kMiss, entry, [&](uint32_t face) -> double {
      const glm::vec3* positions = &mesh.positions[3 * size_t{face}];
      float penalty = glm::dot(normals[face], sample.normal) < 0 ? kFacingAwayPenalty : 1;
      const float height = glm::dot(positions[0] - at, normals[face]);
      if (height * height * penalty >= least) return least;
      if (simplified.points[simplified.faces[face].points[0]].node != sample.node) {
        penalty *= kOtherNodePenalty;
      }
      const glm::mat3 corners(positions[0] - at, positions[1] - at, positions[2] - at);
      const glm::vec3 weights = NearestWeights(corners, normals[face]);
      const float squared = LengthSquared(corners * weights);
      if (squared * penalty < least) {
        least = squared * penalty;
        projected[i] = {face, weights, std::sqrt(squared)};
      }
      return least;
    });
  }
  return projected;
}

}  // namespace orrery::render
