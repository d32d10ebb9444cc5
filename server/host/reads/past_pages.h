#pragma once

#include <absl/status/status.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "server/host/reads/entity_pages.h"
#include "server/host/sessions/past_view.h"

namespace orrery::server {

// Finds a page of ListEntities or Query in the past. It includes entities in the order of their
// ids, and stops when the page is full. Use it on the world's strand.
class PastPageSearch {
 public:
  // `search` is for the view's world.
  PastPageSearch(std::shared_ptr<PastView> view, PageSearch search);

  // Looks at one slice of entities. Returns true once the search is complete.
  absl::StatusOr<bool> SearchSome();

  PastView& view() { return *view_; }
  const PageSearch& search() const { return search_; }

 private:
  std::vector<EntityId> NextIds(size_t count) const;

  const std::shared_ptr<PastView> view_;
  PageSearch search_;
  EntityId last_id_;  // The entities up to this one have been looked at.
  // Those of a Query, unless its region holds so many that all entities are scanned instead.
  std::optional<std::vector<EntityId>> candidates_;
};

}  // namespace orrery::server
