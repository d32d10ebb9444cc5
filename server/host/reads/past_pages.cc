#include "server/host/reads/past_pages.h"

#include <algorithm>
#include <utility>

#include "server/host/worlds/entity_scan.h"
#include "sim/base/error.h"

namespace orrery::server {

PastPageSearch::PastPageSearch(std::shared_ptr<PastView> view, PageSearch search)
    : view_(std::move(view)), search_(std::move(search)), last_id_(search_.after()) {
  if (const std::optional<Region>& region = search_.region(); region && !view_->is_player()) {
    candidates_ = view_->past().history().Candidates(view_->moment(), *region,
                                                     PageSearch::kMaxOctreeCandidates);
  }
}

absl::StatusOr<bool> PastPageSearch::SearchSome() {
  constexpr size_t kFewestAtOnce = 64;
  ORRERY_RETURN_IF_ERROR(Within("at", view_->Check()));
  const std::optional<Region>& region = search_.region();
  if (view_->is_player()) {
    view_->IncludeReach(region);
    return search_.TryWithoutScan(view_->Observe());
  }

  PastWorld& past = view_->past();
  for (size_t looked = 0; looked < kEntitiesPerSlice;) {
    const size_t count = std::clamp(search_.room(), kFewestAtOnce, kEntitiesPerSlice);
    const std::vector<EntityId> ids = NextIds(count);
    past.IncludeIf(ids, [&](const PastEntity& entity) {
      return search_.tags().Admits(*entity.member.entity.traits) &&
             (!region || past.MayTouch(entity, *region));
    });
    for (const EntityId id : ids) {
      const Slot slot = past.world().entities().SlotOf(id);
      if (slot != kNoSlot && !search_.Offer(slot)) return true;
    }
    if (ids.size() < count) return true;
    last_id_ = ids.back();
    looked += count;
  }
  return false;
}

std::vector<EntityId> PastPageSearch::NextIds(size_t count) const {
  if (!candidates_) {
    return view_->past().history().IdsDuring(view_->moment(), view_->moment(), last_id_, count);
  }
  const auto first = std::ranges::upper_bound(*candidates_, last_id_);
  return {first, first + std::min<ptrdiff_t>(count, candidates_->end() - first)};
}

}  // namespace orrery::server
