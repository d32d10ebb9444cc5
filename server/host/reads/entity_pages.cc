#include "server/host/reads/entity_pages.h"

#include <algorithm>
#include <span>
#include <string>
#include <utility>

#include "proto/wire/geometry/geometry.h"
#include "server/host/common/paging.h"
#include "server/host/reads/entity_copy.h"
#include "server/host/reads/tag_filter.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

// Writing a page of more entities than this is a heavy read.
constexpr size_t kMaxLightPageSize = 64;

// An entity as one observer saw it.
struct PageItem {
  static PageItem Of(const Observer& observer, Slot slot) {
    const Controller& seen = observer.ControllerOf(slot);
    PageItem item{.copy = EntityCopy::Of(observer.world().entities(), slot),
                  .world_transform = observer.TransformOf(slot),
                  .private_controller = &seen != &observer.world().entity(slot).controller};
    // An agent's task may name what a player is not allowed to see.
    if (observer.confinement()) item.copy.entity.agent = {};
    if (item.private_controller) item.copy.entity.controller = seen;
    if (std::optional<Controller> disclosed = observer.DisclosedControllerOf(slot)) {
      item.copy.entity.controller = *std::move(disclosed);
    }
    return item;
  }

  EntityCopy copy;
  Transform world_transform;
  bool private_controller = false;
};

template <typename Response>
void WritePage(std::span<const PageItem> items, Response* response) {
  size_t bytes = 0;
  for (const PageItem& item : items) {
    if (bytes >= kMaxPageBytes) {
      return response->set_next_page_token(std::to_string(response->entities().rbegin()->id()));
    }
    v1::Entity* const entity = response->add_entities();
    item.copy.Write(entity);
    wire::ToProto(item.world_transform, entity->mutable_world_transform());
    entity->set_private_controller(item.private_controller);
    bytes += entity->ByteSizeLong();
  }
}

}  // namespace

template <typename Request>
absl::Status PageSearch::ReadPaging(const Request& request) {
  ORRERY_ASSIGN_OR_RETURN(page_size_, PageSize(request.page_size()));
  ORRERY_ASSIGN_OR_RETURN(after_, NumberInPageToken(request.page_token()));
  ORRERY_ASSIGN_OR_RETURN(tags_, TagFilterOf(request.tags()));
  return absl::OkStatus();
}

absl::StatusOr<PageSearch> PageSearch::Of(const World& world,
                                          const v1::ListEntitiesRequest& request) {
  PageSearch search(world);
  ORRERY_RETURN_IF_ERROR(search.ReadPaging(request));
  return search;
}

absl::StatusOr<PageSearch> PageSearch::Of(const World& world, const v1::QueryRequest& request) {
  const absl::StatusOr<Region> region = wire::FromProto(request.region());
  if (!region.ok()) return Within("region", region.status());
  PageSearch search(world);
  search.region_ = *region;
  ORRERY_RETURN_IF_ERROR(search.ReadPaging(request));
  return search;
}

bool PageSearch::TryWithoutScan(const Observer& observer) {
  if (const auto& seen = observer.confinement()) {
    for (const Slot slot : *seen) {
      if (Matches(slot)) found_.push_back(world_->entity(slot).id);
    }
  } else if (std::vector<Slot> slots;
             region_ && observer.Query(*region_, slots, kMaxOctreeCandidates)) {
    for (const Slot slot : slots) {
      if (HasWantedIdAndTags(slot)) found_.push_back(world_->entity(slot).id);
    }
  } else {
    return false;
  }
  const size_t kept = std::min(found_.size(), page_size_ + 1);
  std::ranges::partial_sort(found_, found_.begin() + kept);
  found_.resize(kept);
  return true;
}

bool PageSearch::Offer(Slot slot) {
  if (Matches(slot)) found_.push_back(world_->entity(slot).id);
  return found_.size() <= page_size_;
}

template <typename Response>
PreparedRead PageSearch::Prepare(const Observer& observer, Response* response) const {
  const auto ids = std::span(found_).first(std::min(found_.size(), page_size_));
  if (ids.size() < found_.size()) response->set_next_page_token(std::to_string(ids.back()));
  response->set_revision(world_->revision());
  response->set_tick(world_->tick());
  response->set_time(world_->time());

  const bool changed = world_->revision() != revision_;
  std::vector<PageItem> items;
  items.reserve(ids.size());
  for (const EntityId id : ids) {
    const Slot slot = world_->entities().SlotOf(id);
    if (!changed || (slot != kNoSlot && Matches(slot)))
      items.push_back(PageItem::Of(observer, slot));
  }
  const bool heavy = items.size() > kMaxLightPageSize;
  return {heavy, [items = std::move(items), response] { WritePage(items, response); }};
}

template PreparedRead PageSearch::Prepare(const Observer&, v1::ListEntitiesResponse*) const;
template PreparedRead PageSearch::Prepare(const Observer&, v1::QueryResponse*) const;

bool PageSearch::HasWantedIdAndTags(Slot slot) const {
  const Entity& entity = world_->entity(slot);
  return entity.id > after_ && tags_.Admits(*entity.traits);
}

// A region goes by the shared controllers, as the octree does.
bool PageSearch::Matches(Slot slot) const {
  return HasWantedIdAndTags(slot) &&
         (!region_ || Touches(*region_, Observer(*world_).BoundsOf(slot)));
}

}  // namespace orrery::server
