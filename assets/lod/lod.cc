#include "assets/lod/lod.h"

#include <meshoptimizer.h>

#include <algorithm>
#include <array>
#include <limits>
#include <span>
#include <vector>

namespace orrery::assets {
namespace {

using Indices = std::vector<uint32_t>;

constexpr size_t kFewestTriangles = 4;
// A level that keeps more than this share of the one before is not worth its memory.
constexpr double kLeastSaving = 0.8;
// Past this share of a primitive's size, nothing of its shape is left.
constexpr float kGreatestError = 0.5F;
// A flat or straight mesh loses nothing of its shape, but its vertices may be there to carry
// colours or to bend. So a level counts as straying by at least this share of its edges' length.
constexpr float kErrorOfEdge = 0.08F;
// An edge from one joint's vertices to another's stays straight where the mesh would have bent. At
// a right angle it strays by about this share of the length that simplifying added to it.
constexpr float kErrorOfBend = 0.25F;
// A point with more vertices than this (the tip of a cone) offers only the first of them.
constexpr size_t kMostTwins = 32;

bool CanSimplify(const Primitive& primitive) {
  // Well short of where squares of the coordinates overflow. NaN fails the comparison.
  const auto is_sane = [](const glm::vec3& position) {
    return glm::all(glm::lessThan(glm::abs(position), glm::vec3(1e15F)));
  };
  return primitive.topology == Topology::kTriangles && primitive.levels.empty() &&
         primitive.indices.size() % 3 == 0 && primitive.indices.size() > 3 * kFewestTriangles &&
         std::ranges::max(primitive.indices) < primitive.positions.size() &&
         std::ranges::all_of(primitive.positions, is_sane);
}

size_t NextCorner(size_t i) { return i % 3 == 2 ? i - 2 : i + 1; }

// A primitive with one vertex at each position. The simplifier will not collapse an edge across a
// seam in the normals, colours or texture, and a flat-shaded model is all seams.
class Welded {
 public:
  explicit Welded(const Primitive& primitive)
      : primitive_(primitive), point_of_(primitive.positions.size()) {
    const std::vector<glm::vec3>& positions = primitive.positions;
    points_.resize(meshopt_generateVertexRemap(point_of_.data(), primitive.indices.data(),
                                               primitive.indices.size(), positions.data(),
                                               positions.size(), sizeof(glm::vec3)));
    twins_.resize(points_.size());
    for (uint32_t vertex = 0; vertex < positions.size(); ++vertex) {
      const uint32_t point = point_of_[vertex];
      if (point == kUnused) continue;
      points_[point] = positions[vertex];
      if (twins_[point].size() < kMostTwins) twins_[point].push_back(vertex);
    }
    FindJoints();
  }

  const std::vector<glm::vec3>& points() const { return points_; }

  Indices Weld(Indices indices) const {
    for (uint32_t& index : indices) index = point_of_[index];
    return indices;
  }

  // Triangles over points, as triangles over the vertices that suit each best.
  Indices Unweld(Indices indices) const {
    for (size_t i = 0; i < indices.size(); i += 3) {
      ChooseVertices(std::span<uint32_t, 3>(&indices[i], 3));
    }
    return indices;
  }

  // Of the edges whose ends mostly follow different joints.
  float MeanBendingEdge(const Indices& indices) const {
    if (joints_.empty()) return 0;
    double sum = 0;
    int count = 0;
    for (size_t i = 0; i < indices.size(); ++i) {
      const uint32_t from = indices[i];
      const uint32_t to = indices[NextCorner(i)];
      if (joints_[from] == joints_[to]) continue;
      sum += glm::distance(points_[from], points_[to]);
      ++count;
    }
    return static_cast<float>(sum / std::max(count, 1));
  }

 private:
  static constexpr uint32_t kUnused = ~0U;

  void FindJoints() {
    const size_t count = primitive_.influences;
    const size_t size = count * primitive_.positions.size();
    if (count == 0 || primitive_.joints.size() != size || primitive_.weights.size() != size) return;
    for (const Indices& twins : twins_) {
      const auto weights = primitive_.weights.begin() + twins.front() * count;
      const auto heaviest = std::max_element(weights, weights + count);
      joints_.push_back(primitive_.joints[heaviest - primitive_.weights.begin()]);
    }
  }

  // Of the vertices at each corner, takes those that face as the triangle does and agree on colour
  // and place in the texture. Otherwise a triangle would smear across a seam.
  void ChooseVertices(std::span<uint32_t, 3> corners) const {
    glm::vec3 facing = glm::cross(points_[corners[1]] - points_[corners[0]],
                                  points_[corners[2]] - points_[corners[0]]);
    if (const float length = glm::length(facing); length > 0) facing /= length;

    const std::array<const Indices*, 3> twins = {&twins_[corners[0]], &twins_[corners[1]],
                                                 &twins_[corners[2]]};
    for (int corner = 0; corner < 3; ++corner) corners[corner] = twins[corner]->front();
    float least = std::numeric_limits<float>::infinity();
    for (const uint32_t first : *twins[0]) {
      const auto cost = [&](uint32_t vertex) {
        return Misalignment(vertex, facing) + Difference(vertex, first);
      };
      const uint32_t second = std::ranges::min(*twins[1], {}, cost);
      const uint32_t third = std::ranges::min(*twins[2], {}, cost);
      if (const float total = cost(first) + cost(second) + cost(third); total < least) {
        least = total;
        std::ranges::copy(std::array{first, second, third}, corners.begin());
      }
    }
  }

  template <typename Attribute>
  bool Has(const std::vector<Attribute>& attribute) const {
    return attribute.size() == primitive_.positions.size();
  }

  float Misalignment(uint32_t vertex, const glm::vec3& facing) const {
    return Has(primitive_.normals) ? 1 - glm::dot(primitive_.normals[vertex], facing) : 0;
  }

  float Difference(uint32_t a, uint32_t b) const {
    constexpr float kWeight = 8;  // A wrong colour shows more than a wrong normal.
    float sum = 0;
    if (Has(primitive_.uvs[0])) sum += glm::distance(primitive_.uvs[0][a], primitive_.uvs[0][b]);
    if (Has(primitive_.colors)) sum += glm::distance(primitive_.colors[a], primitive_.colors[b]);
    return kWeight * sum;
  }

  const Primitive& primitive_;
  Indices point_of_;  // For each vertex.
  std::vector<glm::vec3> points_;
  std::vector<Indices> twins_;  // For each point, the vertices there.
  std::vector<int> joints_;     // For each point, the one that moves it most; or none at all.
};

// About half of `indices`' triangles, and the error that this adds, as a share of the mesh's size.
LevelOfDetail Halve(const std::vector<glm::vec3>& points, const Indices& indices) {
  const size_t target = std::max(indices.size() / 6, kFewestTriangles) * 3;
  LevelOfDetail level{Indices(indices.size())};
  size_t count = meshopt_simplify(level.indices.data(), indices.data(), indices.size(),
                                  &points[0].x, points.size(), sizeof(glm::vec3), target,
                                  kGreatestError, /*options=*/0, &level.error);
  if (count > kLeastSaving * indices.size()) {
    // Many small pieces cannot lose edges one at a time. Clustering merges them.
    count = meshopt_simplifySloppy(level.indices.data(), indices.data(), indices.size(),
                                   &points[0].x, points.size(), sizeof(glm::vec3), target,
                                   kGreatestError, &level.error);
  }
  level.indices.resize(count);
  return level;
}

float MeanEdge(const std::vector<glm::vec3>& points, const Indices& indices) {
  double sum = 0;
  for (size_t i = 0; i < indices.size(); ++i) {
    sum += glm::distance(points[indices[i]], points[indices[NextCorner(i)]]);
  }
  return static_cast<float>(sum / indices.size());
}

void AddLevels(Primitive& primitive) {
  const Welded welded(primitive);
  const std::vector<glm::vec3>& points = welded.points();
  const float size = meshopt_simplifyScale(&points[0].x, points.size(), sizeof(glm::vec3));

  Indices finer = welded.Weld(primitive.indices);
  const float bending_edge = welded.MeanBendingEdge(finer);
  float error = 0;
  while (finer.size() > 3 * kFewestTriangles) {
    LevelOfDetail level = Halve(points, finer);
    if (level.indices.empty() || level.indices.size() > kLeastSaving * finer.size()) break;
    // Each level is measured against the one before. The errors are in different places and
    // directions, so they add as independent ones do.
    error = std::hypot(error, level.error * size);
    error = std::max({error, kErrorOfEdge * MeanEdge(points, level.indices),
                      kErrorOfBend * (welded.MeanBendingEdge(level.indices) - bending_edge)});
    if (!std::isfinite(error)) break;
    finer = std::move(level.indices);

    Indices indices = welded.Unweld(finer);
    meshopt_optimizeVertexCache(indices.data(), indices.data(), indices.size(),
                                primitive.positions.size());
    primitive.levels.push_back({std::move(indices), error});
  }
}

}  // namespace

void AddLevelsOfDetail(Asset& asset) {
  for (Mesh& mesh : asset.meshes) {
    for (Primitive& primitive : mesh.primitives) {
      if (CanSimplify(primitive)) AddLevels(primitive);
    }
  }
}

}  // namespace orrery::assets
