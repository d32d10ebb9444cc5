#include "server/host/replication/event_index.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace orrery::server {
namespace {

// Most entities that clients ask about have no event, so most buckets should be empty.
constexpr size_t kBucketsAMention = 8;

}  // namespace

void EventIndex::Rebuild(const EventLog& log, uint64_t first, bool with_markers) {
  mentions_.clear();
  for (uint64_t number = std::max(first, log.begin()); number < log.end(); ++number) {
    const Event event = log[number];
    if (!with_markers && event.kind == Event::Kind::kMarker) continue;
    mentions_.push_back({event.entity_id, number});
    if (event.other_id != 0) mentions_.push_back({event.other_id, number});
  }
  buckets_.assign(std::bit_ceil(kBucketsAMention * mentions_.size()), 0);
  for (uint32_t link = 0; Mention& mention : mentions_) {
    mention.previous = std::exchange(buckets_[BucketOf(mention.id)], ++link);
  }
}

}  // namespace orrery::server
