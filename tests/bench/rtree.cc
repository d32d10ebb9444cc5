#include "tests/bench/rtree.h"

#include <boost/geometry/geometries/box.hpp>
#include <boost/geometry/geometries/point.hpp>
#include <boost/geometry/index/rtree.hpp>
#include <boost/geometry/strategies/index/cartesian.hpp>
#include <boost/iterator/function_output_iterator.hpp>
#include <utility>

namespace orrery::bench {
namespace {

namespace geometry = boost::geometry;

using Point = geometry::model::point<double, 3, geometry::cs::cartesian>;
using Item = std::pair<Point, uint32_t>;

Point PointAt(const glm::dvec3& position) { return {position.x, position.y, position.z}; }

}  // namespace

struct RTree::Index : geometry::index::rtree<Item, geometry::index::linear<64>> {
  using rtree::rtree;
};

RTree::RTree(std::span<const Sphere> spheres) {
  std::vector<Item> items;
  items.reserve(spheres.size());
  for (const Sphere& sphere : spheres) items.emplace_back(PointAt(sphere.center), items.size());
  index_ = std::make_unique<Index>(items);
}

RTree::~RTree() = default;

void RTree::Query(const Sphere& region, std::vector<uint32_t>& out) const {
  const geometry::model::box<Point> around(PointAt(region.center - region.radius),
                                           PointAt(region.center + region.radius));
  const auto keep_if_inside = [&](const Item& item) {
    const glm::dvec3 center(item.first.get<0>(), item.first.get<1>(), item.first.get<2>());
    if (LengthSquared(center - region.center) <= region.radius * region.radius) {
      out.push_back(item.second);
    }
  };
  index_->query(geometry::index::intersects(around),
                boost::make_function_output_iterator(keep_if_inside));
}

}  // namespace orrery::bench
