#include "sim/spatial/buckets.h"

#include <utility>

namespace orrery {

uint32_t Buckets::Add(Bucket& bucket, uint32_t slot, const Sphere& sphere) {
  if (bucket.size % kBlockSize == 0) {
    if (first_free_ == kNowhere) {
      first_free_ = blocks_.size();
      blocks_.emplace_back();
    }
    const uint32_t taken = std::exchange(first_free_, blocks_[first_free_].next);
    blocks_[taken].next = std::exchange(bucket.first_block, taken);
    ++blocks_in_use_;
  }
  Block& block = blocks_[bucket.first_block];
  block.spheres[bucket.size % kBlockSize] = sphere;
  block.slots[bucket.size % kBlockSize] = slot;
  ++bucket.size;
  return Newest(bucket);
}

uint32_t Buckets::Erase(Bucket& bucket, uint32_t place) {
  const uint32_t newest = Newest(bucket);
  const uint32_t moved = slot(newest);
  sphere(place) = sphere(newest);
  blocks_[place / kBlockSize].slots[place % kBlockSize] = moved;
  if (--bucket.size % kBlockSize == 0) {
    const uint32_t emptied = std::exchange(bucket.first_block, blocks_[bucket.first_block].next);
    blocks_[emptied].next = std::exchange(first_free_, emptied);
    --blocks_in_use_;
  }
  return moved;
}

}  // namespace orrery
