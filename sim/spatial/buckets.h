#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "sim/math/shapes.h"

namespace orrery {

// The items of an octree's cells. A cell's bucket is a chain of blocks from one pool, so a query
// reads spheres that lie side by side, and items change cells without allocating.
class Buckets {
 public:
  static constexpr uint32_t kBlockSize = 16;
  static constexpr uint32_t kNowhere = UINT32_MAX;

  struct alignas(32) Block {
    std::array<Sphere, kBlockSize> spheres;
    std::array<uint32_t, kBlockSize> slots{};
    uint32_t next = kNowhere;
  };

  // Only the first block of a chain may have room.
  struct Bucket {
    uint32_t first_block = kNowhere;
    uint32_t size = 0;
  };

  // Returns the item's place.
  uint32_t Add(Bucket& bucket, uint32_t slot, const Sphere& sphere);

  // Fills `place` with the bucket's newest item, and returns that item's slot.
  uint32_t Erase(Bucket& bucket, uint32_t place);

  // The place of the item that was added last. The bucket is not empty.
  static uint32_t Newest(const Bucket& bucket) {
    return bucket.first_block * kBlockSize + (bucket.size - 1) % kBlockSize;
  }

  uint32_t slot(uint32_t place) const {
    return blocks_[place / kBlockSize].slots[place % kBlockSize];
  }
  const Sphere& sphere(uint32_t place) const {
    return blocks_[place / kBlockSize].spheres[place % kBlockSize];
  }
  Sphere& sphere(uint32_t place) { return blocks_[place / kBlockSize].spheres[place % kBlockSize]; }

  // Calls visit(const Block&, uint32_t items_in_it).
  template <typename Visit>
  void ForEachBlock(const Bucket& bucket, Visit visit) const {
    uint32_t count = (bucket.size - 1) % kBlockSize + 1;
    for (uint32_t index = bucket.first_block; index != kNowhere; index = blocks_[index].next) {
      visit(blocks_[index], count);
      count = kBlockSize;
    }
  }

  // Calls visit(uint32_t slot, const Sphere&).
  template <typename Visit>
  void ForEachItem(const Bucket& bucket, Visit visit) const {
    ForEachBlock(bucket, [&](const Block& block, uint32_t count) {
      for (uint32_t i = 0; i < count; ++i) visit(block.slots[i], block.spheres[i]);
    });
  }

  size_t blocks_in_use() const { return blocks_in_use_; }

 private:
  std::vector<Block> blocks_;
  uint32_t first_free_ = kNowhere;
  size_t blocks_in_use_ = 0;
};

}  // namespace orrery
