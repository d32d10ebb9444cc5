#include "server/host/sessions/past_view.h"

#include <algorithm>
#include <span>
#include <string>

#include "server/host/sessions/lookback.h"
#include "server/host/worlds/entity_scan.h"
#include "sim/base/error.h"
#include "sim/interest/interest.h"

namespace orrery::server {

absl::Status PastView::Seek(const Moment& moment) {
  if (viewer_ && viewer_->clearance) {
    ORRERY_RETURN_IF_ERROR(
        Within("at", CheckLookback(past_.history(), moment, viewer_->max_lookback_seconds)));
  }
  return past_.Seek(moment);
}

Observer PastView::Observe() {
  if (!viewer_ || !viewer_->clearance) return Observer(world());
  permitted_ = PermittedSlots(past_, viewer_->avatar, *viewer_->clearance);
  Observer observer(world());
  observer.ConfineTo(permitted_);
  observer.HideTargets(HiddenTargets());
  return observer;
}

void PastView::IncludeReach(const std::optional<Region>& region) {
  if (!viewer_ || !viewer_->clearance) return;
  const std::optional<Sphere> reach = ReachInPast(past_, viewer_->avatar, *viewer_->clearance);
  if (!reach) return;
  past_.IncludeAlwaysVisible();
  past_.Include(region && SizeOf(*region) < reach->radius ? *region : *reach);
}

void PastView::Queue(const Region& region) {
  queued_region_ = region;
  queued_ = past_.history().Candidates(moment(), region).value_or(std::vector<EntityId>());
  included_ = 0;
}

void PastView::QueueAll() {
  queued_region_.reset();
  queued_ = past_.history().IdsDuring(moment(), moment(), 0, SIZE_MAX);
  included_ = 0;
}

void PastView::QueueView() {
  if (!viewer_) return;
  past_.Include({&viewer_->avatar, 1});
  past_.Include(viewer_->view.follow);
  for (const std::string& name : viewer_->view.include) past_.Include(name);
  past_.IncludeAlwaysVisible();
  const Region region = SurveyIncluded().region;
  if (is_player()) return IncludeReach(region);
  Queue(region);
}

bool PastView::IncludeSome() {
  const size_t count = std::min(kEntitiesPerSlice, queued_.size() - included_);
  past_.IncludeIf(std::span(queued_).subspan(included_, count), [&](const PastEntity& entity) {
    return !queued_region_ || past_.MayTouch(entity, *queued_region_);
  });
  included_ += count;
  return included_ == queued_.size();
}

VisibleSet PastView::Survey() {
  const Observer observer = Observe();
  VisibleSet visible = SurveyIncluded();
  visible.hidden_targets = HiddenTargets();
  std::erase_if(visible.slots, [&](Slot slot) { return !observer.Sees(slot); });
  if (visible.followed != kNoSlot && !observer.Sees(visible.followed)) visible.followed = kNoSlot;
  return visible;
}

// As in the present, a target that is only out of reach is hidden just from the player's own avatar
// and from what that holds.
TargetFilter PastView::HiddenTargets() const {
  if (!viewer_ || !viewer_->clearance) return nullptr;
  return [this, avatar = viewer_->avatar, &clearance = *viewer_->clearance](
             const Observer& /*observer*/, Slot holder, Slot target) {
    for (; holder != kNoSlot; holder = world().entity(holder).parent) {
      if (world().entity(holder).id == avatar) {
        return !std::ranges::binary_search(permitted_, target);
      }
    }
    return !clearance.Admits(world().entities(), target);
  };
}

VisibleSet PastView::SurveyIncluded() const {
  if (!viewer_) return {};
  Interest interest(viewer_->avatar);
  interest.SetView(viewer_->view);
  if (viewer_->clearance) interest.SetClearance(*viewer_->clearance);
  interest.Survey(Observer(world()));
  return {.slots = interest.SlotsInView(),
          .region = interest.region(),
          .followed = interest.followed(),
          .avatar = world().entities().SlotOf(viewer_->avatar),
          .confined = is_player()};
}

}  // namespace orrery::server
