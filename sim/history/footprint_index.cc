#include "sim/history/footprint_index.h"

#include <algorithm>
#include <utility>

#include "sim/spatial/ray.h"

namespace orrery {
namespace {

constexpr size_t kFootprintsInBlock = 64;
// With its share of the octree.
constexpr size_t kOpenFootprintBytes = 96;

}  // namespace

FootprintIndex::Handle FootprintIndex::Open(const Footprint& footprint) {
  if (free_handles_.empty()) {
    free_handles_.push_back(static_cast<Handle>(open_.size()));
    open_.emplace_back();
  }
  const Handle handle = free_handles_.back();
  free_handles_.pop_back();
  open_[handle] = {footprint.id, footprint.from};
  open_spheres_.Insert(handle, footprint.sphere);
  return handle;
}

Footprint FootprintIndex::OpenFootprint(Handle handle) const {
  return {
      .from = open_[handle].from, .id = open_[handle].id, .sphere = open_spheres_.SphereOf(handle)};
}

void FootprintIndex::Discard(Handle handle) {
  open_spheres_.Remove(handle);
  free_handles_.push_back(handle);
}

void FootprintIndex::Close(Handle handle, uint64_t until) {
  AddClosedCopy(handle, until);
  Discard(handle);
}

void FootprintIndex::Renew(Handle handle, const Footprint& next) {
  AddClosedCopy(handle, next.until);
  open_[handle] = {next.id, next.from};
  open_spheres_.Move(handle, next.sphere);
}

void FootprintIndex::AddClosedCopy(Handle handle, uint64_t until) {
  Footprint footprint = OpenFootprint(handle);
  footprint.until = until;
  AddClosed(footprint);
}

void FootprintIndex::AddClosed(const Footprint& footprint) {
  last_block_.from = std::min(last_block_.from, footprint.from);
  last_block_.until = footprint.until;
  last_block_.footprints.reserve(kFootprintsInBlock);
  last_block_.footprints.push_back(footprint);
  if (last_block_.footprints.size() == kFootprintsInBlock) {
    full_blocks_.Push(std::exchange(last_block_, {}));
  }
}

template <typename Touching>
void FootprintIndex::Collect(const Moment& moment, const std::vector<Handle>& open,
                             Touching touching, std::vector<EntityId>& out) const {
  for (const Handle handle : open) {
    if (open_[handle].from <= moment.revision) out.push_back(open_[handle].id);
  }
  const auto search = [&](const Block& block) {
    if (block.from > moment.revision || block.until <= moment.revision) return;
    for (const Footprint& footprint : block.footprints) {
      if (footprint.from <= moment.revision && moment.revision < footprint.until &&
          touching(footprint.SphereAt(moment.time))) {
        out.push_back(footprint.id);
      }
    }
  };
  for (const Block& block : full_blocks_.After(moment.revision)) search(block);
  search(last_block_);
}

void FootprintIndex::Query(const Moment& moment, const Region& region,
                           std::vector<EntityId>& out) const {
  std::vector<Handle> open;
  open_spheres_.Query(region, open);
  Collect(moment, open, [&](const Sphere& sphere) { return Touches(region, sphere); }, out);
}

void FootprintIndex::Query(const Moment& moment, const Ray& ray, std::vector<EntityId>& out) const {
  std::vector<Handle> open;
  open_spheres_.Query(ray, /*margin=*/0, open);
  Collect(moment, open, [&](const Sphere& sphere) { return Entry(ray, sphere).has_value(); }, out);
}

void FootprintIndex::DropThrough(uint64_t revision) {
  full_blocks_.DropThrough(revision, [](const Block&) {});
  if (last_block_.until <= revision) last_block_ = {};
}

uint64_t FootprintIndex::next_expiry() const {
  if (!full_blocks_.empty()) return full_blocks_.next_expiry();
  return last_block_.footprints.empty() ? kNoRevision : last_block_.until;
}

size_t FootprintIndex::bytes() const {
  const size_t closed =
      full_blocks_.items().size() * kFootprintsInBlock + last_block_.footprints.size();
  return closed * sizeof(Footprint) + open_spheres_.size() * kOpenFootprintBytes;
}

}  // namespace orrery
