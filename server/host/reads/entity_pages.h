#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "orrery/v1/world.pb.h"
#include "server/host/reads/prepared_read.h"
#include "sim/world/observer.h"

namespace orrery::server {

// Finds the entities of one page of ListEntities or Query, oldest first. A page's token is its last
// id. Use it on the world's strand.
class PageSearch {
 public:
  // The most entities that a Query takes from the octree in one task. A region that holds more is
  // searched by a scan instead, in which each page goes on from where the one before stopped.
  static constexpr size_t kMaxOctreeCandidates = 16'384;

  static absl::StatusOr<PageSearch> Of(const World& world, const v1::ListEntitiesRequest& request);
  static absl::StatusOr<PageSearch> Of(const World& world, const v1::QueryRequest& request);

  // Completes the search if the observer's confinement or the region leaves few entities to look
  // at. If it returns false, scan the entities after after(), and Offer each.
  bool TryWithoutScan(const Observer& observer);
  EntityId after() const { return after_; }
  const std::optional<Region>& region() const { return region_; }
  const TagFilter& tags() const { return tags_; }
  // How many more would fill the page and show that there is another.
  size_t room() const { return page_size_ + 1 - found_.size(); }
  // Returns false once the page is full.
  bool Offer(Slot slot);

  // Copies the entities that were found and still match, so the page shows them at one moment.
  template <typename Response>
  PreparedRead Prepare(const Observer& observer, Response* response) const;

 private:
  explicit PageSearch(const World& world) : world_(&world), revision_(world.revision()) {}

  template <typename Request>
  absl::Status ReadPaging(const Request& request);
  bool HasWantedIdAndTags(Slot slot) const;
  bool Matches(Slot slot) const;

  const World* world_;
  uint64_t revision_;  // When the search began.
  std::optional<Region> region_;
  TagFilter tags_;
  size_t page_size_ = 0;
  EntityId after_ = 0;
  // In order. It has one more than the page size if there is another page.
  std::vector<EntityId> found_;
};

}  // namespace orrery::server
