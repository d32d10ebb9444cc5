#include "render/proxy/surface.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "render/proxy/base_color.h"
#include "render/proxy/sequence.h"
#include "render/proxy/visibility.h"

namespace orrery::render {
namespace {

// A mesh with more triangles is welded on a grid that leaves about this many.
constexpr size_t kMostFaces = 30'000;
constexpr float kHiddenImportance = 0.02F;
constexpr size_t kSampleCount = 8000;
// About how many times the base colour is read to find the faces' colours.
constexpr float kColorReads = 30'000;

class SurfaceBuilder {
 public:
  SurfaceBuilder(const RestMesh& mesh, std::span<const ProxyPart> parts,
                 std::span<const Image> images)
      : mesh_(mesh), parts_(parts), images_(images) {
    for (const Corners& triangle : mesh.triangles) area_ += glm::length(mesh.AreaVector(triangle));
  }

  Surface Build(Occluders occluders) && {
    Weld();
    for (const Corners& triangle : mesh_.triangles) AddFace(triangle);
    MeasureVisibility(parts_, occluders, surface_);
    AddSamples();
    return std::move(surface_);
  }

 private:
  void Weld() {
    constexpr float kFinestCell = 1e-5F;
    float cell = kFinestCell;
    if (mesh_.triangles.size() > kMostFaces) {
      cell = std::max(cell, static_cast<float>(std::sqrt(3 * area_ / kMostFaces)));
    }
    absl::flat_hash_map<std::tuple<int, int, int, int>, uint32_t> points;
    for (const RestMesh::Vertex& vertex : mesh_.vertices) {
      const int node = parts_[vertex.part].node;
      const glm::ivec3 at = glm::round(vertex.position / cell);
      const auto [entry, added] = points.try_emplace({node, at.x, at.y, at.z}, points.size());
      if (added) surface_.points.push_back({vertex.position, vertex.binding, node});
      point_of_.push_back(entry->second);
    }
  }

  Corners PointsOf(const Corners& triangle) const {
    return {point_of_[triangle[0]], point_of_[triangle[1]], point_of_[triangle[2]]};
  }

  glm::vec3 ColorAt(const Corners& triangle, const glm::vec3& weights) const {
    const auto index = [&](int corner) { return mesh_.vertices[triangle[corner]].index; };
    return BaseColorAt(parts_[mesh_.vertices[triangle[0]].part], images_,
                       {index(0), index(1), index(2)}, weights);
  }

  glm::vec3 NormalAt(const Corners& triangle, int corner) const {
    const glm::vec3& normal = mesh_.vertices[triangle[corner]].normal;
    return normal != glm::vec3(0) ? normal : glm::normalize(mesh_.AreaVector(triangle));
  }

  void AddFace(const Corners& triangle) {
    const Corners points = PointsOf(triangle);
    const float area = glm::length(AreaVector(surface_.points, points));
    if (!std::isnormal(area * area)) return;

    const auto reads = static_cast<int>(std::clamp<double>(kColorReads * area / area_, 3, 64));
    glm::vec3 mean(0);
    float mean_square = 0;
    for (int i = 0; i < reads; ++i) {
      const glm::vec3 color = ColorAt(triangle, SpreadOnTriangle(i));
      mean += color / static_cast<float>(reads);
      mean_square += LengthSquared(color) / reads;
    }
    surface_.faces.push_back(
        {.points = points,
         .part = mesh_.vertices[triangle[0]].part,
         .normals = {NormalAt(triangle, 0), NormalAt(triangle, 1), NormalAt(triangle, 2)},
         .color = mean,
         .color_variance = std::max(mean_square - LengthSquared(mean), 0.0F) / 3});
  }

  void AddSamples() {
    std::vector<double> sums;
    sums.reserve(mesh_.triangles.size());
    double sum = 0;
    for (const Corners& triangle : mesh_.triangles) {
      sum += glm::length(mesh_.AreaVector(triangle)) * surface_.Importance(PointsOf(triangle));
      sums.push_back(sum);
    }
    for (uint32_t i = 0; i < kSampleCount; ++i) {
      const auto found = std::ranges::lower_bound(sums, SpreadOnLine(i) * sum);
      surface_.samples.push_back(
          SampleAt(mesh_.triangles[found - sums.begin()], SpreadOnTriangle(i)));
    }
  }

  Surface::Sample SampleAt(const Corners& triangle, const glm::vec3& weights) const {
    const RestMesh::Vertex& first = mesh_.vertices[triangle[0]];
    Surface::Sample sample{
        .position = glm::vec3(0),
        .normal = glm::vec3(0),
        .color = ColorAt(triangle, weights),
        .heaviest = {first.binding.influences[0].joint},
        .node = parts_[first.part].node,
        .weight = 1 - 0.99F * kHiddenImportance / surface_.Importance(PointsOf(triangle))};
    for (int corner = 0; corner < 3; ++corner) {
      const RestMesh::Vertex& vertex = mesh_.vertices[triangle[corner]];
      sample.position += vertex.position * weights[corner];
      sample.normal += NormalAt(triangle, corner) * weights[corner];
      sample.heaviest.weight += vertex.binding.WeightOf(sample.heaviest.joint) * weights[corner];
    }
    return sample;
  }

  const RestMesh& mesh_;
  std::span<const ProxyPart> parts_;
  std::span<const Image> images_;
  double area_ = 0;
  std::vector<uint32_t> point_of_;  // For each vertex.
  Surface surface_;
};

}  // namespace

Surface Surface::Of(const RestMesh& mesh, std::span<const ProxyPart> parts,
                    std::span<const Image> images, Occluders occluders) {
  return SurfaceBuilder(mesh, parts, images).Build(occluders);
}

float Surface::Importance(const Corners& triangle) const {
  float importance = kHiddenImportance;
  for (const uint32_t point : triangle) {
    importance += points[point].visibility() / 3;
  }
  return importance;
}

}  // namespace orrery::render
