#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <functional>
#include <queue>
#include <utility>

#include "sim/math/time.h"
#include "sim/nav/routes/corridor.h"

namespace orrery::nav {
namespace {

// A little over 1 keeps a long search on open ground narrow, so that it builds few tiles. The way
// may be that much longer than the best before its corners are cut.
constexpr double kHeuristicWeight = 1.05;
// After this many polygons, and again at each fourfold, the search asks if the goal is shut in.
constexpr size_t kFirstEnclosureCheck = 128;

// The point of a portal through which the way from `from` to `to` is shortest.
glm::dvec2 BestCrossing(const Portal& portal, const glm::dvec2& from, const glm::dvec2& to) {
  const glm::dvec2 along = portal.left - portal.right;
  const double from_side = std::abs(Cross(along, from - portal.right));
  const double sides = from_side + std::abs(Cross(along, to - portal.right));
  return NearestOnSegment(portal.right, portal.left,
                          sides > 0 ? glm::mix(from, to, from_side / sides) : from);
}

class CorridorSearch {
 public:
  CorridorSearch(MeshQuery& query, const GroundPoint& start, const GroundPoint& goal)
      : query_(query), goal_(goal) {
    Reach({.portal = {start.polygon}, .entry = start.planar()});
  }

  Corridor Run() && {
    size_t next_check = kFirstEnclosureCheck;
    size_t expanded = 0;
    while (!open_.empty() && !query_.passed_search_limit() && query_.missed().empty()) {
      const size_t index = open_.top().second;
      open_.pop();
      if (std::exchange(nodes_[index].closed, true)) continue;
      if (nodes_[index].portal.beyond == goal_.polygon) return CorridorTo(index, goal_, true);
      Expand(index);
      if (++expanded < next_check) continue;
      if (IsGoalEnclosed(expanded)) break;
      next_check *= 4;
    }
    return CorridorToNearest();
  }

 private:
  // A polygon, and the best way into it so far.
  struct Node {
    Portal portal;
    glm::dvec2 entry{0};
    double cost = 0;
    size_t parent = 0;
    bool closed = false;
  };
  using Candidate = std::pair<double, size_t>;  // The estimate of the whole way, and the node.

  void Reach(const Node& node) {
    const auto [found, is_new] = by_polygon_.try_emplace(node.portal.beyond, nodes_.size());
    const auto estimate = [&](const Node& of) {
      return of.cost + kHeuristicWeight * glm::distance(of.entry, goal_.planar());
    };
    if (is_new) {
      nodes_.push_back(node);
    } else if (Node& known = nodes_[found->second];
               !known.closed && estimate(node) < estimate(known)) {
      known = node;
    } else {
      return;
    }
    open_.emplace(estimate(node), found->second);
  }

  void Expand(size_t index) {
    const Node node = nodes_[index];
    query_.ForEachPortal(*node.portal.beyond, [&](const Portal& portal) {
      const glm::dvec2 entry = BestCrossing(portal, node.entry, goal_.planar());
      Reach({portal, entry, node.cost + glm::distance(node.entry, entry), index});
    });
  }

  // Without this, a goal in a locked room would have the search flood all of a large world.
  bool IsGoalEnclosed(size_t max_polygons) {
    std::vector<const NavPolygon*> reached = {goal_.polygon};
    absl::flat_hash_set<const NavPolygon*> seen = {goal_.polygon};
    for (size_t i = 0; i < reached.size(); ++i) {
      if (i == max_polygons || by_polygon_.contains(reached[i])) return false;
      query_.ForEachPortal(*reached[i], [&](const Portal& portal) {
        if (seen.insert(portal.beyond).second) reached.push_back(portal.beyond);
      });
    }
    return true;
  }

  Corridor CorridorToNearest() const {
    size_t best = 0;
    GroundPoint end;
    double least = kNever;
    for (size_t index = 0; index < nodes_.size(); ++index) {
      const NavPolygon& polygon = *nodes_[index].portal.beyond;
      glm::dvec2 point = polygon.NearestTo(goal_.planar());
      const glm::dvec2 inward = polygon.Center() - point;
      point += inward * std::min(0.5, query_.grid().cell_size() / 2 / glm::length(inward));
      const glm::dvec3 position = AtHeight(point, polygon.HeightAt(point));
      if (const double distance = glm::distance(position, goal_.position); distance < least) {
        least = distance;
        best = index;
        end = {&polygon, position};
      }
    }
    return CorridorTo(best, end, false);
  }

  Corridor CorridorTo(size_t index, const GroundPoint& end, bool complete) const {
    Corridor corridor{.end = end, .complete = complete};
    for (; index != 0; index = nodes_[index].parent)
      corridor.portals.push_back(nodes_[index].portal);
    std::ranges::reverse(corridor.portals);
    return corridor;
  }

  MeshQuery& query_;
  const GroundPoint goal_;
  std::vector<Node> nodes_;  // The first is the start.
  absl::flat_hash_map<const NavPolygon*, size_t> by_polygon_;
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> open_;
};

}  // namespace

Corridor FindCorridor(MeshQuery& query, const GroundPoint& start, const GroundPoint& goal) {
  return CorridorSearch(query, start, goal).Run();
}

}  // namespace orrery::nav
