#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/spatial/octree.h"

namespace orrery {

// Finds the items that may be in a region, now or at another time, although they move.
//
// An item that never moves is held by its exact bounds. One that moves is held by an envelope: a
// sphere that its bounds stay in for ever, or else one that holds them now and that they leave no
// faster than some speed. Each kind, and each class of speeds, has an octree of its own, so that
// one bullet does not widen the search for a million walkers.
class EnvelopeIndex {
 public:
  explicit EnvelopeIndex(const OctreeOptions& options);

  // These add an item, or replace it.
  void PutExact(uint32_t slot, const Sphere& bounds) { Put(slot, bounds, kExact); }
  void PutPermanent(uint32_t slot, const Sphere& envelope) { Put(slot, envelope, kPermanent); }
  void PutTemporary(uint32_t slot, const Sphere& envelope, double speed);
  // It may be absent.
  void Remove(uint32_t slot);

  // PutExact for many items that are exact already, as Octree::Move does it.
  void MoveExact(std::span<const uint32_t> slots, Workers& workers, Octree::Placer place) {
    trees_[kExact].Move(slots, workers, place);
  }

  bool Contains(uint32_t slot) const {
    return slot < trees_of_.size() && trees_of_[slot] != kAbsent;
  }
  bool IsExact(uint32_t slot) const { return slot < trees_of_.size() && trees_of_[slot] == kExact; }
  // Holds the item's bounds at all times within `seconds` of now.
  Sphere EnvelopeOf(uint32_t slot, double seconds) const;
  // How fast that grows with `seconds`.
  double SpeedOf(uint32_t slot) const { return kSpeeds[trees_of_[slot]]; }

  // The exact items, for which a query's answer is final.
  const Octree& exact() const { return trees_[kExact]; }

  // These append the other items that may touch a region, or be entered by a ray, within `seconds`
  // of now. The first returns false early, with only some, if there are more than `max_count`.
  bool QueryEnvelopes(const Region& region, double seconds, std::vector<uint32_t>& out,
                      size_t max_count = SIZE_MAX) const;
  void QueryEnvelopes(const Ray& ray, double seconds, std::vector<uint32_t>& out) const;

  absl::Status Validate() const;

 private:
  static constexpr uint8_t kExact = 0;
  static constexpr uint8_t kPermanent = 1;
  static constexpr uint8_t kAbsent = UINT8_MAX;
  // For each tree, in metres a second. The last takes whatever is faster.
  static constexpr std::array<double, 9> kSpeeds = {0, 0, 1, 3, 9, 27, 81, 243, 1e100};

  void Put(uint32_t slot, const Sphere& sphere, uint8_t tree);

  std::vector<Octree> trees_;
  std::vector<uint8_t> trees_of_;  // By slot.
};

}  // namespace orrery
