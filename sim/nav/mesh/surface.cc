#include "sim/nav/mesh/surface.h"

#include <numeric>
#include <utility>

namespace orrery::nav {
namespace {

bool IsBeside(std::span<const glm::dvec2> outline, const Triangle& triangle) {
  for (size_t i = 0; i < outline.size(); ++i) {
    const glm::dvec2 edge = outline[(i + 1) % outline.size()] - outline[i];
    const auto outside = [&](const glm::dvec3& at) {
      return Cross(edge, Planar(at) - outline[i]) < 0;
    };
    if (std::ranges::all_of(triangle.corners, outside)) return true;
  }
  return false;
}

}  // namespace

glm::ivec2 Surface::BucketAt(const glm::dvec2& point) const {
  return glm::clamp((point - bounds_.min) / (bounds_.max - bounds_.min) * double{kSide}, 0.0,
                    kSide - 1.0);
}

template <typename Visit>
void Surface::ForEachBucket(const Rectangle& area, Visit visit) const {
  const glm::ivec2 first = BucketAt(area.min);
  const glm::ivec2 last = BucketAt(area.max);
  for (int row = first.y; row <= last.y; ++row) {
    for (int column = first.x; column <= last.x; ++column) visit(row * kSide + column);
  }
}

Surface::Surface(const Rectangle& bounds, std::vector<Triangle> triangles)
    : bounds_(bounds), triangles_(std::move(triangles)), bucket_starts_(kSide * kSide + 1) {
  for (const Triangle& triangle : triangles_) {
    ForEachBucket(triangle.Bounds(), [&](int bucket) { ++bucket_starts_[bucket]; });
  }
  // Each start is first its bucket's end, and is counted down as the bucket fills.
  std::partial_sum(bucket_starts_.begin(), bucket_starts_.end(), bucket_starts_.begin());
  entries_.resize(bucket_starts_.back());
  for (uint32_t i = 0; i < triangles_.size(); ++i) {
    ForEachBucket(triangles_[i].Bounds(),
                  [&](int bucket) { entries_[--bucket_starts_[bucket]] = i; });
  }
}

std::span<const uint32_t> Surface::TrianglesIn(int bucket) const {
  return {entries_.data() + bucket_starts_[bucket], entries_.data() + bucket_starts_[bucket + 1]};
}

template <typename Visit>
void Surface::ForEachHeight(const glm::dvec2& point, Visit visit) const {
  constexpr double kEdgeTolerance = 1e-9;
  if (triangles_.empty()) return;
  const glm::ivec2 bucket = BucketAt(point);
  for (const uint32_t index : TrianglesIn(bucket.y * kSide + bucket.x)) {
    const glm::dvec3 shares = triangles_[index].SharesOf(point);
    if (LeastOf(shares) >= -kEdgeTolerance) visit(triangles_[index].HeightOf(shares));
  }
}

std::optional<double> Surface::HighestWithin(const glm::dvec2& point, double low,
                                             double high) const {
  std::optional<double> highest;
  ForEachHeight(point, [&](double height) {
    if (height >= highest.value_or(low) && height <= high) highest = height;
  });
  return highest;
}

std::optional<double> Surface::NearestHeight(const glm::dvec3& point) const {
  std::optional<double> nearest;
  ForEachHeight(Planar(point), [&](double height) {
    if (!nearest || std::abs(height - point.y) < std::abs(*nearest - point.y)) nearest = height;
  });
  return nearest;
}

std::optional<Slope> Surface::PlaneUnder(std::span<const glm::dvec2> outline, double low,
                                         double high) const {
  Rectangle area;
  for (const glm::dvec2& point : outline) area.Include(point);
  std::optional<Slope> plane;
  bool uneven = false;
  ForEachBucket(area, [&](int bucket) {
    for (const uint32_t index : TrianglesIn(bucket)) {
      if (uneven) return;
      const Triangle& triangle = triangles_[index];
      const auto [lowest, highest] =
          std::ranges::minmax(triangle.corners, {}, [](const glm::dvec3& at) { return at.y; });
      if (highest.y < low || lowest.y > high || IsBeside(outline, triangle)) continue;
      if (!plane) plane = triangle.Plane();
      uneven = !triangle.LiesIn(*plane);
    }
  });
  return uneven ? std::nullopt : plane;
}

}  // namespace orrery::nav
