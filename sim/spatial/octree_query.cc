// A cell is judged by the arithmetic of Touches itself, applied to its nearest or farthest point.
// Rounding keeps order, so the verdict on a cell never disagrees with that on an item in it.

#include <algorithm>
#include <array>
#include <variant>

#include "sim/base/prefetch.h"
#include "sim/spatial/octree.h"
#include "sim/spatial/ray.h"

namespace orrery {
namespace {

// Which of the spheres that a cell could have are in a region.
enum class Share { kNone, kSome, kAll };

Share ShareIn(const Sphere& region, const Cube& cube, double reach) {
  const glm::dvec3 high = cube.high();
  if (!Touches(region, {glm::clamp(region.center, cube.low, high), reach})) return Share::kNone;
  const glm::dvec3 farthest = glm::max(region.center - cube.low, high - region.center);
  return LengthSquared(farthest) <= region.radius * region.radius ? Share::kAll : Share::kSome;
}

Share ShareIn(const Box& region, const Cube& cube, double reach) {
  const glm::dvec3 high = cube.high();
  if (!Touches(region, {glm::clamp(region.min, cube.low, high), reach})) return Share::kNone;
  return Touches(region, {cube.low, 0}) && Touches(region, {high, 0}) ? Share::kAll : Share::kSome;
}

Share ShareIn(const Frustum& region, const Cube& cube, double reach) {
  const glm::dvec3 low = cube.low - region.eye;
  const glm::dvec3 high = cube.high() - region.eye;
  Share share = Share::kAll;
  for (const Frustum::Plane& plane : region.planes) {
    const glm::dvec3 most = glm::max(plane.normal * low, plane.normal * high);
    const glm::dvec3 least = glm::min(plane.normal * low, plane.normal * high);
    if (most.x + most.y + most.z + plane.offset < -reach) return Share::kNone;
    if (least.x + least.y + least.z + plane.offset < 0) share = Share::kSome;
  }
  return share;
}

}  // namespace

// Slots gather in a buffer with a block's room to spare, so that the loops over items neither
// branch on a result nor check a capacity.
template <typename Shape>
class Octree::Search {
 public:
  Search(const Octree& tree, const Shape& region, std::vector<uint32_t>& out, size_t max_count)
      : tree_(tree), region_(region), out_(out), first_(out.size()), max_count_(max_count) {}

  bool Run() {
    Visit(tree_.cells_[kRoot], Share::kSome);
    while (taken_ < queued_) TakeNext();
    Flush();
    return !HasTooMany();
  }

 private:
  static constexpr size_t kFlushAt = 512;
  // A block waits in the queue behind this many, while it loads into the cache.
  static constexpr size_t kQueueSize = 4;

  struct Waiting {
    const Buckets::Block* block;
    uint32_t count;
    Share share;
  };

  bool HasTooMany() const { return out_.size() - first_ > max_count_; }

  void Visit(const Cell& cell, Share share) {
    if (HasTooMany()) return;
    tree_.buckets_.ForEachBlock(cell.bucket, [&](const Buckets::Block& block, uint32_t count) {
      if (HasTooMany()) return;
      if (share == Share::kSome) Prefetch(block.spheres);
      if (queued_ - taken_ == kQueueSize) TakeNext();
      queue_[queued_++ % kQueueSize] = {&block, count, share};
    });
    ForEachChild(cell, [&](uint32_t index) {
      const Cell& child = tree_.cells_[index];
      const Share own = share == Share::kAll ? share : ShareIn(region_, child.cube, child.reach);
      if (own != Share::kNone) Visit(child, own);
    });
  }

  void TakeNext() {
    const auto [block, count, share] = queue_[taken_++ % kQueueSize];
    size_t found = found_;
    if (share == Share::kAll) {
      std::ranges::copy(block->slots, &buffer_[found]);
      found += count;
    } else {
      for (uint32_t i = 0; i < count; ++i) {
        buffer_[found] = block->slots[i];
        found += Touches(region_, block->spheres[i]) ? 1 : 0;
      }
    }
    found_ = found;
    if (found_ >= kFlushAt) Flush();
  }

  void Flush() {
    out_.insert(out_.end(), buffer_.begin(), buffer_.begin() + found_);
    found_ = 0;
  }

  const Octree& tree_;
  const Shape region_;
  std::vector<uint32_t>& out_;
  const size_t first_;
  const size_t max_count_;
  std::array<Waiting, kQueueSize> queue_{};
  size_t queued_ = 0;
  size_t taken_ = 0;
  size_t found_ = 0;
  std::array<uint32_t, kFlushAt + Buckets::kBlockSize> buffer_;
};

void Octree::Query(const Region& region, std::vector<uint32_t>& out) const {
  Query(region, out, SIZE_MAX);
}

bool Octree::Query(const Region& region, std::vector<uint32_t>& out, size_t max_count) const {
  const auto search = [&]<typename Shape>(const Shape& shape) {
    return Search<Shape>(*this, shape, out, max_count).Run();
  };
  return std::visit(search, region);
}

template <typename Visit>
void Octree::Cross(const Cell& cell, const Ray& ray, double margin, Visit visit) const {
  buckets_.ForEachItem(cell.bucket, [&](uint32_t slot, const Sphere& sphere) {
    if (const auto distance = Entry(ray, Sphere{sphere.center, sphere.radius + margin})) {
      visit(slot, *distance);
    }
  });
  ForEachChild(cell, [&](uint32_t index) {
    const Cell& child = cells_[index];
    const double reach = child.reach + margin;
    if (Entry(ray, Box{child.cube.low - reach, child.cube.high() + reach})) {
      Cross(child, ray, margin, visit);
    }
  });
}

void Octree::Query(const Ray& ray, std::vector<Crossing>& out) const {
  const auto first = std::ssize(out);
  Cross(cells_[kRoot], ray, 0,
        [&](uint32_t slot, double distance) { out.push_back({slot, distance}); });
  std::sort(out.begin() + first, out.end());
}

void Octree::Query(const Ray& ray, double margin, std::vector<uint32_t>& out) const {
  Cross(cells_[kRoot], ray, margin, [&](uint32_t slot, double) { out.push_back(slot); });
}

}  // namespace orrery
