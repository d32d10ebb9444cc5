#include "render/proxy/bake.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <glm/matrix.hpp>
#include <limits>

#include "render/proxy/projection.h"

namespace orrery::render {
namespace {

constexpr size_t kSamplesOfFace = 5;
constexpr size_t kFewestSamples = 1500;
// A face's own original counts as this much of a sample, which settles those that get few or none.
constexpr float kOriginalWeight = 0.1F;
// Draws the three corners of a face together, so that a few samples cannot tilt them far.
constexpr float kFlatness = 0.15F;
// How much a wrong normal, and a wrong joint, show beside a wrong colour.
constexpr float kNormalWeight = 0.25F;
constexpr float kJointWeight = 0.5F;
// Corners share a vertex if they differ by less than this, or if the difference over their face
// stays within so many times the level's own distance from the samples.
constexpr float kLeastDifference = 0.02F;
constexpr float kSharingTolerance = 1.5F;
// How much a difference of 1 over a whole face shows, beside straying by the face's width.
constexpr float kBlurWeight = 0.8F;
// Turns the errors' root mean square into about the largest that is commonly seen.
constexpr float kErrorScale = 3;

struct Look {
  float DistanceTo(const Look& other) const {
    return std::sqrt(LengthSquared(color - other.color) / 3 +
                     LengthSquared(normal - other.normal) * kNormalWeight * kNormalWeight);
  }

  glm::vec3 color;
  glm::vec3 normal;
};

// The least-squares fit of a face's corners to its samples.
class CornerFit {
 public:
  explicit CornerFit(const Surface::Face& original) {
    for (int i = 0; i < 3; ++i) {
      Add(glm::mat3(1)[i], {original.color, original.normals[i]}, kOriginalWeight);
    }
  }

  void Add(const glm::vec3& weights, const Look& look, float count) {
    products_ += glm::outerProduct(weights * count, weights);
    colors_ += glm::outerProduct(look.color, weights * count);
    normals_ += glm::outerProduct(look.normal, weights * count);
    darkest_ = glm::min(darkest_, look.color);
    brightest_ = glm::max(brightest_, look.color);
    count_ += count;
  }

  std::array<Look, 3> Solve() const {
    const glm::mat3 spread = glm::mat3(1) - glm::outerProduct(glm::vec3(1), glm::vec3(1.0F / 3));
    const float stiffness = kFlatness * std::clamp(count_ - 3 * kOriginalWeight, 0.0F, 2.0F);
    const glm::mat3 colors = colors_ * glm::inverse(products_ + spread * stiffness);
    const glm::mat3 normals = normals_ * glm::inverse(products_);
    std::array<Look, 3> looks;
    for (int i = 0; i < 3; ++i)
      looks[i] = {glm::clamp(colors[i], darkest_, brightest_), normals[i]};
    return looks;
  }

  float count() const { return count_; }

 private:
  glm::mat3 products_{0};
  glm::mat3 colors_{0};
  glm::mat3 normals_{0};
  glm::vec3 darkest_{std::numeric_limits<float>::infinity()};
  glm::vec3 brightest_{0};
  float count_ = 0;
};

// The root mean square.
float MeanDistance(std::span<const ProjectedSample> samples) {
  float sum = 0;
  for (const ProjectedSample& sample : samples) sum += sample.distance * sample.distance;
  return std::sqrt(sum / samples.size());
}

class Baker {
 public:
  Baker(const Surface& surface, const SimplifiedSurface& simplified)
      : surface_(surface),
        simplified_(simplified),
        samples_(std::span(surface.samples)
                     .first(std::clamp(kSamplesOfFace * simplified.faces.size(), kFewestSamples,
                                       surface.samples.size()))),
        projected_(ProjectSamples(samples_, simplified)) {}

  BakedLevel Bake() && {
    ShareVertices(FitCorners());
    level_.error = MeasureError();
    return std::move(level_);
  }

 private:
  std::vector<CornerFit> FitCorners() const {
    std::vector<CornerFit> fits;
    fits.reserve(simplified_.faces.size());
    for (const auto& face : simplified_.faces) fits.emplace_back(surface_.faces[face.original]);
    for (size_t i = 0; i < samples_.size(); ++i) {
      fits[projected_[i].face].Add(projected_[i].weights, {samples_[i].color, samples_[i].normal},
                                   samples_[i].weight);
    }
    return fits;
  }

  float SizeOf(uint32_t face) const {
    return std::sqrt(glm::length(AreaVector(simplified_.points, simplified_.faces[face].points)));
  }

  // Each corner joins the most similar vertex at its point, or else makes a new one.
  void ShareVertices(std::span<const CornerFit> fits) {
    constexpr size_t kMostOfPoint = 16;
    const float allowance = kSharingTolerance * MeanDistance(projected_);
    std::vector<absl::InlinedVector<uint32_t, 4>> at_points(simplified_.points.size());
    std::vector<float> counts;
    for (uint32_t face = 0; face < fits.size(); ++face) {
      const float tolerance = kLeastDifference + allowance / (SizeOf(face) + 1e-9F);
      const std::array<Look, 3> looks = fits[face].Solve();
      Corners& triangle = level_.triangles.emplace_back();
      for (int corner = 0; corner < 3; ++corner) {
        const uint32_t point = simplified_.faces[face].points[corner];
        const Look& look = looks[corner];
        const auto distance = [&](uint32_t vertex) { return look.DistanceTo(LookOf(vertex)); };
        auto& candidates = at_points[point];
        auto nearest = std::ranges::min_element(candidates, {}, distance);
        if (candidates.empty() ||
            (distance(*nearest) > tolerance && candidates.size() < kMostOfPoint)) {
          nearest = candidates.insert(candidates.end(), level_.vertices.size());
          level_.vertices.push_back({point, look.color, look.normal});
          counts.push_back(0);
        }
        triangle[corner] = *nearest;
        const float share = fits[face].count() / (counts[*nearest] += fits[face].count());
        BakedLevel::Vertex& vertex = level_.vertices[*nearest];
        vertex.color = glm::mix(vertex.color, look.color, share);
        vertex.normal = glm::mix(vertex.normal, look.normal, share);
      }
    }
  }

  Look LookOf(uint32_t vertex) const {
    return {level_.vertices[vertex].color, level_.vertices[vertex].normal};
  }

  float MeasureError() const {
    double sum = 0;
    for (size_t i = 0; i < samples_.size(); ++i) {
      const Surface::Sample& sample = samples_[i];
      const auto& [face, weights, distance] = projected_[i];
      Look look{glm::vec3(0), glm::vec3(0)};
      float joint_weight = 0;
      for (int corner = 0; corner < 3; ++corner) {
        const BakedLevel::Vertex& vertex = level_.vertices[level_.triangles[face][corner]];
        const Surface::Point& point = simplified_.points[vertex.point];
        look.color += vertex.color * weights[corner];
        look.normal += vertex.normal * weights[corner];
        joint_weight += weights[corner] * (point.node == sample.node
                                               ? point.binding.WeightOf(sample.heaviest.joint)
                                               : sample.heaviest.weight);
      }
      const float difference = look.DistanceTo({sample.color, sample.normal}) +
                               kJointWeight * std::abs(joint_weight - sample.heaviest.weight);
      const float blur = kBlurWeight * difference * SizeOf(face);
      sum += distance * distance + sample.weight * blur * blur;
    }
    return kErrorScale * static_cast<float>(std::sqrt(sum / samples_.size()));
  }

  const Surface& surface_;
  const SimplifiedSurface& simplified_;
  std::span<const Surface::Sample> samples_;
  std::vector<ProjectedSample> projected_;  // For each sample.
  BakedLevel level_;
};

}  // namespace

void SinkHiddenPoints(const Surface& surface, SimplifiedSurface& simplified) {
  constexpr size_t kSamples = 200;
  constexpr float kDepthInDistances = 2.5F;
  constexpr float kMostVisibility = 0.1F;
  const float depth =
      kDepthInDistances *
      MeanDistance(ProjectSamples(std::span(surface.samples).first(kSamples), simplified));
  std::vector<glm::vec3> normals(simplified.points.size(), glm::vec3(0));
  for (const auto& [points, original] : simplified.faces) {
    for (const uint32_t point : points) normals[point] += AreaVector(simplified.points, points);
  }
  for (size_t i = 0; i < normals.size(); ++i) {
    Surface::Point& point = simplified.points[i];
    const float hidden = 1 - point.visibility() / kMostVisibility;
    if (hidden > 0)
      point.position -= normals[i] * (depth * hidden / (glm::length(normals[i]) + 1e-20F));
  }
}

BakedLevel Bake(const Surface& surface, const SimplifiedSurface& simplified) {
  return Baker(surface, simplified).Bake();
}

}  // namespace orrery::render
