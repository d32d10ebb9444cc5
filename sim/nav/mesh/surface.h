#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sim/nav/mesh/triangle.h"

namespace orrery::nav {

// The triangles of one tile on which a foot could rest. Recast's polygons only approximate their
// height, so a route takes its heights from here.
class Surface {
 public:
  Surface() = default;
  // None of `triangles` is vertical.
  Surface(const Rectangle& bounds, std::vector<Triangle> triangles);

  // The highest of its heights at `point` that is from `low` to `high`.
  std::optional<double> HighestWithin(const glm::dvec2& point, double low, double high) const;
  // The one that is nearest to `point.y`.
  std::optional<double> NearestHeight(const glm::dvec3& point) const;

  // The plane that holds all of its triangles from `low` to `high` under a convex outline, if one
  // does. The outline has its inside to the left.
  std::optional<Slope> PlaneUnder(std::span<const glm::dvec2> outline, double low,
                                  double high) const;

 private:
  static constexpr int kSide = 16;  // Of the grid of buckets.

  glm::ivec2 BucketAt(const glm::dvec2& point) const;
  template <typename Visit>
  void ForEachBucket(const Rectangle& area, Visit visit) const;
  std::span<const uint32_t> TrianglesIn(int bucket) const;
  template <typename Visit>
  void ForEachHeight(const glm::dvec2& point, Visit visit) const;

  Rectangle bounds_;
  std::vector<Triangle> triangles_;
  std::vector<uint32_t> bucket_starts_;  // In `entries_`, with one more for the end.
  std::vector<uint32_t> entries_;
};

}  // namespace orrery::nav
