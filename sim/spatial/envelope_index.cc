#include "sim/spatial/envelope_index.h"

#include <utility>

#include "sim/base/error.h"

namespace orrery {

EnvelopeIndex::EnvelopeIndex(const OctreeOptions& options)
    : trees_(kSpeeds.size(), Octree(options)) {}

void EnvelopeIndex::PutTemporary(uint32_t slot, const Sphere& envelope, double speed) {
  uint8_t tree = kPermanent + 1;
  while (tree + 1U < kSpeeds.size() && kSpeeds[tree] < speed) ++tree;
  Put(slot, envelope, tree);
}

void EnvelopeIndex::Put(uint32_t slot, const Sphere& sphere, uint8_t tree) {
  if (slot >= trees_of_.size()) trees_of_.resize(size_t{slot} + 1, kAbsent);
  if (trees_of_[slot] == tree) return trees_[tree].Move(slot, sphere);
  Remove(slot);
  trees_[tree].Insert(slot, sphere);
  trees_of_[slot] = tree;
}

void EnvelopeIndex::Remove(uint32_t slot) {
  if (Contains(slot)) trees_[std::exchange(trees_of_[slot], kAbsent)].Remove(slot);
}

Sphere EnvelopeIndex::EnvelopeOf(uint32_t slot, double seconds) const {
  const uint8_t tree = trees_of_[slot];
  const Sphere& sphere = trees_[tree].SphereOf(slot);
  return {sphere.center, sphere.radius + kSpeeds[tree] * seconds};
}

bool EnvelopeIndex::QueryEnvelopes(const Region& region, double seconds, std::vector<uint32_t>& out,
                                   size_t max_count) const {
  const size_t first = out.size();
  for (size_t tree = kPermanent; tree < trees_.size(); ++tree) {
    if (trees_[tree].size() == 0) continue;
    const size_t room = max_count - (out.size() - first);
    if (!trees_[tree].Query(Grown(region, kSpeeds[tree] * seconds), out, room)) return false;
  }
  return true;
}

void EnvelopeIndex::QueryEnvelopes(const Ray& ray, double seconds,
                                   std::vector<uint32_t>& out) const {
  for (size_t tree = kPermanent; tree < trees_.size(); ++tree) {
    trees_[tree].Query(ray, kSpeeds[tree] * seconds, out);
  }
}

absl::Status EnvelopeIndex::Validate() const {
  for (size_t tree = 0; tree < trees_.size(); ++tree) {
    ORRERY_RETURN_IF_ERROR(trees_[tree].Validate());
    for (uint32_t slot = 0; slot < trees_of_.size(); ++slot) {
      if (trees_[tree].Contains(slot) == (trees_of_[slot] == tree)) continue;
      return Internal("INCONSISTENT", "slot %d is in the wrong octree", slot);
    }
  }
  return absl::OkStatus();
}

}  // namespace orrery
