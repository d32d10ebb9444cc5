#include "server/host/pictures/camera/parked_parts.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace orrery::server {
namespace {

// Parts are only left out if no group spans more than this share of the whole.
constexpr double kLargestGroupShare = 0.2;
// A group is tiny if it has less than this share of the surface of the largest.
constexpr double kTinyAreaShare = 0.05;
// Parts may be parked at several distances.
constexpr int kMostRounds = 4;

bool Encloses(const Box& box, const glm::dvec3& point) {
  return glm::clamp(point, box.min, box.max) == point;
}

// Divides a box into cells, and joins those that hold points and touch into groups.
class PointGroups {
 public:
  struct Group {
    Box box;
    double area = 0;
  };

  PointGroups(std::span<const glm::dvec3> points, const Box& whole)
      : whole_(whole), cells_(kSide * kSide * kSide), parents_(cells_.size()) {
    std::iota(parents_.begin(), parents_.end(), 0);
    for (const glm::dvec3& point : points) {
      if (Encloses(whole, point)) cells_[IndexOf(PlaceOf(point))].box.Include(point);
    }
    for (int cell = 0; cell < std::ssize(cells_); ++cell) {
      if (cells_[cell].box.empty()) continue;
      const glm::ivec3 place(cell % kSide, cell / kSide % kSide, cell / kSide / kSide);
      for (int i = 0; i < 27; ++i) {
        const int other =
            IndexOf(glm::clamp(place + glm::ivec3(i % 3, i / 3 % 3, i / 9) - 1, 0, kSide - 1));
        if (!cells_[other].box.empty()) Join(cell, other);
      }
    }
  }

  // A triangle also joins the groups of its corners.
  void Add(const std::array<glm::dvec3, 3>& corners) {
    const auto inside = [&](const glm::dvec3& corner) { return Encloses(whole_, corner); };
    if (!std::ranges::all_of(corners, inside)) return;
    const auto& [a, b, c] = corners;
    const int first = IndexOf(PlaceOf(a));
    cells_[first].area += glm::length(glm::cross(b - a, c - a));
    for (const glm::dvec3& corner : corners) {
      const int cell = IndexOf(PlaceOf(corner));
      cells_[cell].box.Include(corner);
      Join(first, cell);
    }
  }

  std::vector<Group> Groups() {
    std::vector<Group> groups(cells_.size());
    for (int cell = 0; cell < std::ssize(cells_); ++cell) {
      Group& group = groups[RootOf(cell)];
      group.box.Include(cells_[cell].box);
      group.area += cells_[cell].area;
    }
    std::erase_if(groups, [](const Group& group) { return group.box.empty(); });
    return groups;
  }

 private:
  static constexpr int kSide = 8;

  static int IndexOf(const glm::ivec3& place) {
    return (place.z * kSide + place.y) * kSide + place.x;
  }

  glm::ivec3 PlaceOf(const glm::dvec3& point) const {
    return glm::min(glm::ivec3((point - whole_.min) * scale_), kSide - 1);
  }

  int RootOf(int cell) {
    while (parents_[cell] != cell) cell = parents_[cell] = parents_[parents_[cell]];
    return cell;
  }

  void Join(int a, int b) { parents_[RootOf(a)] = RootOf(b); }

  const Box whole_;
  const double scale_ = kSide / MaxComponent(whole_.size());
  std::vector<Group> cells_;
  std::vector<int> parents_;
};

std::optional<Box> WithoutFarthestParts(std::span<const glm::dvec3> points, const Box& whole,
                                        absl::FunctionRef<void(TriangleVisitor)> visit_triangles) {
  if (whole.empty() || MaxComponent(whole.size()) == 0) return std::nullopt;
  const auto is_large = [&](const PointGroups::Group& group) {
    return MaxComponent(group.box.size()) > kLargestGroupShare * MaxComponent(whole.size());
  };
  PointGroups grid(points, whole);
  if (std::ranges::any_of(grid.Groups(), is_large)) return std::nullopt;
  visit_triangles([&](const std::array<glm::dvec3, 3>& corners) { grid.Add(corners); });
  const std::vector<PointGroups::Group> groups = grid.Groups();
  if (std::ranges::any_of(groups, is_large)) return std::nullopt;

  const double largest = std::ranges::max(groups, {}, &PointGroups::Group::area).area;
  Box kept;
  for (const PointGroups::Group& group : groups) {
    if (group.area >= kTinyAreaShare * largest) kept.Include(group.box);
  }
  return kept == whole ? std::nullopt : std::optional(kept);
}

}  // namespace

std::optional<Box> WithoutParkedParts(std::span<const glm::dvec3> points,
                                      absl::FunctionRef<void(TriangleVisitor)> visit_triangles) {
  Box whole;
  for (const glm::dvec3& point : points) whole.Include(point);
  std::optional<Box> main;
  for (int round = 0; round < kMostRounds; ++round) {
    const std::optional<Box> less =
        WithoutFarthestParts(points, main.value_or(whole), visit_triangles);
    if (!less) break;
    main = less;
  }
  return main;
}

}  // namespace orrery::server
