#include "render/proxy/simplifier.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace orrery::render {
namespace {

// A face's plane counts as much as the face's area. The weights of edges are widths, which turn
// their lengths into areas.
constexpr float kBorderWidth = 0.02F;
constexpr float kColorEdgeWidth = 0.12F;
constexpr float kCreaseWidth = 0.03F;
// Sliding along the surface changes no shape, but it stretches triangles, blurs a texture and moves
// the place where a limb bends.
constexpr float kSlideWeight = 0.001F;
constexpr float kTextureWeight = 1;
constexpr float kBendWeight = 0.05F;
constexpr float kMostHiddenVisibility = 0.02F;
// A collapse that turns a face over waits until others cost this many times as much.
constexpr float kFlipPenalty = 8;
// Only so many faces of a point, such as the middle of a fan, are searched or offer their edges.
constexpr size_t kMostFacesSearched = 64;

bool HasCorner(const Corners& face, uint32_t point) {
  return face[0] == point || face[1] == point || face[2] == point;
}

// How far from `from` to `to` the nearest point to `point` is, from 0 to 1.
float ShareAlong(const glm::vec3& from, const glm::vec3& to, const glm::vec3& point) {
  const float along = glm::dot(point - from, to - from) / (LengthSquared(to - from) + 1e-20F);
  return std::clamp(along, 0.0F, 1.0F);
}

template <typename Faces>
std::span<const uint32_t> Searched(const Faces& faces) {
  return {faces.data(), std::min(faces.size(), kMostFacesSearched)};
}

}  // namespace

Simplifier::Simplifier(const Surface& surface)
    : points_(surface.points),
      states_(points_.size()),
      removed_(surface.faces.size()),
      face_count_(surface.faces.size()) {
  for (const Surface::Face& face : surface.faces) {
    for (const uint32_t point : face.points) states_[point].faces.push_back(faces_.size());
    faces_.push_back(face.points);
  }
  for (uint32_t face = 0; face < faces_.size(); ++face) AddFaceQuadrics(surface, face);
  for (uint32_t point = 0; point < points_.size(); ++point) QueueEdgesOf(point, point);
}

void Simplifier::AddFaceQuadrics(const Surface& surface, uint32_t index) {
  const Surface::Face& face = surface.faces[index];
  const float importance = surface.Importance(face.points);
  const glm::vec3 area_vector = AreaVector(points_, face.points);
  const float area = glm::length(area_vector);
  const glm::vec3 normal = area_vector / area;

  float plane_weight = area;
  float bend = 0;
  for (int corner = 0; corner < 3; ++corner) {
    const uint32_t from = face.points[corner];
    const uint32_t to = face.points[(corner + 1) % 3];
    const glm::vec3 edge = points_[to].position - points_[from].position;
    const float length = glm::length(edge);
    bend = std::max(bend, points_[from].binding.DistanceTo(points_[to].binding));

    const bool from_has_fewer = states_[from].faces.size() < states_[to].faces.size();
    float width = kBorderWidth;
    for (const uint32_t other : Searched(states_[from_has_fewer ? from : to].faces)) {
      if (other == index || !HasCorner(faces_[other], from_has_fewer ? to : from)) continue;
      width = kColorEdgeWidth * LengthSquared(surface.faces[other].color - face.color) / 3;
      // A crease is on the outline from many directions, so thin things count for more.
      const glm::vec3 other_normal = glm::normalize(AreaVector(points_, faces_[other]));
      plane_weight += kCreaseWidth * length * glm::distance(normal, other_normal);
      break;
    }
    const Quadric across = Quadric::OfPlane(glm::cross(edge / length, normal),
                                            points_[from].position, importance * width * length);
    states_[from].quadric += across;
    states_[to].quadric += across;
  }

  const float slide = kSlideWeight + kTextureWeight * face.color_variance + kBendWeight * bend;
  for (const uint32_t point : face.points) {
    const glm::vec3& position = points_[point].position;
    states_[point].quadric += Quadric::OfPlane(normal, position, importance * plane_weight);
    states_[point].quadric += Quadric::OfPoint(position, importance * area * slide);
  }
}

Quadric Simplifier::QuadricOf(uint32_t a, uint32_t b) const {
  Quadric sum = states_[a].quadric;
  return sum += states_[b].quadric;
}

void Simplifier::QueueEdgesOf(uint32_t point, uint32_t least_neighbor) {
  absl::InlinedVector<uint32_t, 16> queued = {point};
  for (const uint32_t face : Searched(states_[point].faces)) {
    for (const uint32_t neighbor : faces_[face]) {
      if (neighbor < least_neighbor || std::ranges::find(queued, neighbor) != queued.end())
        continue;
      queued.push_back(neighbor);
      const Quadric quadric = QuadricOf(point, neighbor);
      const auto cost = static_cast<float>(quadric.At(quadric.Minimum()));
      // The point with more faces is kept, so that fewer need to change.
      const bool keeps_point = states_[point].faces.size() >= states_[neighbor].faces.size();
      queue_.push({.cost = std::isfinite(cost) ? cost : 0,
                   .kept = keeps_point ? point : neighbor,
                   .removed = keeps_point ? neighbor : point,
                   .made_at = collapses_,
                   .postponed = false});
    }
  }
}

SimplifiedSurface Simplifier::ReduceTo(size_t face_count) {
  while (face_count_ > face_count && !queue_.empty()) {
    Collapse collapse = queue_.top();
    queue_.pop();
    const auto is_stale = [&](uint32_t point) {
      return states_[point].changed_at > collapse.made_at || states_[point].faces.empty();
    };
    if (is_stale(collapse.kept) || is_stale(collapse.removed)) continue;

    const glm::vec3 position = PositionAfter(collapse);
    if (!collapse.postponed && FlipsAFace(collapse, position)) {
      collapse.cost *= kFlipPenalty;
      collapse.postponed = true;
      queue_.push(collapse);
    } else {
      Apply(collapse, position);
    }
  }

  SimplifiedSurface simplified{.points = points_};
  for (uint32_t face = 0; face < faces_.size(); ++face) {
    if (!removed_[face]) simplified.faces.push_back({faces_[face], face});
  }
  return simplified;
}

// The best fit to a curved surface lies outside it. That would bring a hidden surface through what
// hides it, so such a point stays on its edge. So does one whose quadric is too flat to invert.
glm::vec3 Simplifier::PositionAfter(const Collapse& collapse) const {
  const Surface::Point& a = points_[collapse.kept];
  const Surface::Point& b = points_[collapse.removed];
  const glm::vec3 best = QuadricOf(collapse.kept, collapse.removed).Minimum();
  if (!(LengthSquared(best) < 2)) return a.position;  // The surface lies within a radius of 1.
  if (std::max(a.visibility(), b.visibility()) > kMostHiddenVisibility) return best;
  return glm::mix(a.position, b.position, ShareAlong(a.position, b.position, best));
}

bool Simplifier::FlipsAFace(const Collapse& collapse, const glm::vec3& position) const {
  for (const uint32_t moved : {collapse.kept, collapse.removed}) {
    for (const uint32_t index : Searched(states_[moved].faces)) {
      const Corners& face = faces_[index];
      if (HasCorner(face, collapse.kept) && HasCorner(face, collapse.removed)) continue;
      const auto corner = [&](int i) {
        return face[i] == moved ? position : points_[face[i]].position;
      };
      const glm::vec3 after = glm::cross(corner(1) - corner(0), corner(2) - corner(0));
      if (glm::dot(after, AreaVector(points_, face)) < 0) return true;
    }
  }
  return false;
}

void Simplifier::Apply(const Collapse& collapse, const glm::vec3& position) {
  Surface::Point& kept = points_[collapse.kept];
  const Surface::Point& removed = points_[collapse.removed];
  const float share = ShareAlong(kept.position, removed.position, position);
  kept.position = position;
  kept.binding = Binding::Mix(kept.binding, removed.binding, share);
  kept.front_visibility = glm::mix(kept.front_visibility, removed.front_visibility, share);
  kept.back_visibility = glm::mix(kept.back_visibility, removed.back_visibility, share);

  PointState& state = states_[collapse.kept];
  state.quadric += states_[collapse.removed].quadric;
  state.changed_at = ++collapses_;
  const auto moved = states_[collapse.removed].faces;
  states_[collapse.removed].faces.clear();
  for (const uint32_t index : moved) {
    Corners& face = faces_[index];
    if (!HasCorner(face, collapse.kept)) {
      std::ranges::replace(face, collapse.removed, collapse.kept);
      state.faces.push_back(index);
      continue;
    }
    removed_[index] = true;
    --face_count_;
    for (const uint32_t point : face) {
      auto& faces = states_[point].faces;
      faces.erase(std::remove(faces.begin(), faces.end(), index), faces.end());
    }
  }
  QueueEdgesOf(collapse.kept, 0);
}

}  // namespace orrery::render
