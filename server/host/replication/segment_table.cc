#include "server/host/replication/segment_table.h"

#include <algorithm>
#include <array>

#include "sim/base/prefetch.h"

namespace orrery::server {
namespace {

constexpr size_t kWalkersAhead = 12;

}  // namespace

// The few walkers that have left their segments are put aside, and their routes are asked for all
// at once.
void SegmentTable::Renew(const World& world, const RowMap& map, std::span<const Row> rows,
                         std::span<bool> current) {
  const double now = world.time();
  std::array<uint32_t, kBatchSize> ended;
  std::array<Slot, kBatchSize> ended_slots;
  size_t ended_count = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    const Row later = rows[std::min(i + kWalkersAhead, rows.size() - 1)];
    if (later < walkers_.size()) Prefetch(walkers_[later]);
    current[i] = Has(rows[i]);
    if (!current[i]) continue;

    Walker& walker = walkers_[rows[i]];
    const Slot slot = map.SlotOf(rows[i]);
    if (world.last_edit() > walker.revision) {
      Prefetch(world.stamps(map.SlotOf(later)));
      current[i] = world.stamps(slot).Latest() <= walker.revision;
      if (!current[i]) continue;
      walker.revision = world.revision();
    }
    if (walker.segment.Lasts(now)) continue;
    ended[ended_count] = i;
    ended_slots[ended_count++] = slot;
  }

  world.entities().PrefetchMotions(std::span(ended_slots).first(ended_count));
  for (size_t j = 0; j < ended_count; ++j) {
    const PathSegment next = PathSegment::Of(world.entity(ended_slots[j]).placement, now);
    current[ended[j]] = !next.empty();
    if (!next.empty()) walkers_[rows[ended[j]]].segment = next;
  }
}

}  // namespace orrery::server
