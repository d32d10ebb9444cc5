#include "server/host/worlds/entity_scan.h"

#include <utility>

#include "server/host/worlds/world_host.h"

namespace orrery::server {
namespace {

// Returns whether there is more to scan.
bool ScanSlice(const World& world, EntityScan& scan, EntityId last_id) {
  const auto& by_id = world.entities().by_id();
  size_t count = 0;
  for (auto it = by_id.upper_bound(scan.after); it != by_id.end() && it->first <= last_id; ++it) {
    if (count++ == kEntitiesPerSlice) return true;
    scan.after = it->first;
    if (!scan.visit(it->second)) break;
  }
  return false;
}

void ContinueScan(WorldHost& host, EntityScan scan, EntityId last_id) {
  if (!ScanSlice(host.world(), scan, last_id) || scan.should_stop()) return scan.done();
  host.Post([&host, scan = std::move(scan), last_id]() mutable {
    ContinueScan(host, std::move(scan), last_id);
  });
}

}  // namespace

void StartScan(WorldHost& host, EntityScan scan) {
  ContinueScan(host, std::move(scan), host.world().last_id());
}

}  // namespace orrery::server
