#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <queue>
#include <vector>

#include "render/proxy/quadric.h"
#include "render/proxy/surface.h"

namespace orrery::render {

// A surface with fewer faces. Each is one of the original's, with its corners moved.
struct SimplifiedSurface {
  struct Face {
    Corners points;
    uint32_t original;
  };

  std::vector<Surface::Point> points;  // Not all are in use.
  std::vector<Face> faces;
};

// Collapses a surface's edges, the least visible change first. Unlike meshoptimizer, it moves
// points to where they fit best, so that shapes do not shrink, and it weighs what is hidden, where
// colours meet and where joints bend. A piece that has become too small to see vanishes.
class Simplifier {
 public:
  explicit Simplifier(const Surface& surface);

  // Goes on until at most `face_count` faces are left.
  SimplifiedSurface ReduceTo(size_t face_count);

 private:
  struct Collapse {
    bool operator<(const Collapse& other) const { return cost > other.cost; }

    float cost;
    uint32_t kept;
    uint32_t removed;
    uint32_t made_at;  // The number of collapses before it was queued.
    bool postponed;
  };

  struct PointState {
    Quadric quadric;
    absl::InlinedVector<uint32_t, 8> faces;
    uint32_t changed_at = 0;
  };

  void AddFaceQuadrics(const Surface& surface, uint32_t index);
  void QueueEdgesOf(uint32_t point, uint32_t least_neighbor);
  Quadric QuadricOf(uint32_t a, uint32_t b) const;
  glm::vec3 PositionAfter(const Collapse& collapse) const;
  bool FlipsAFace(const Collapse& collapse, const glm::vec3& position) const;
  void Apply(const Collapse& collapse, const glm::vec3& position);

  std::vector<Surface::Point> points_;
  std::vector<PointState> states_;
  std::vector<Corners> faces_;
  std::vector<bool> removed_;  // For each face.
  size_t face_count_;
  uint32_t collapses_ = 0;
  std::priority_queue<Collapse> queue_;
};

}  // namespace orrery::render
