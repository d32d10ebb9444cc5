#include "sim/world/observer.h"

#include <algorithm>
#include <array>

#include "sim/anim/targets.h"
#include "sim/spatial/ray.h"
#include "sim/world/entities/hierarchy.h"

namespace orrery {

absl::StatusOr<Slot> Observer::Find(const EntityKey& key) const {
  const Slot slot = world_->entities().SlotOfKey(key);
  if (slot == kNoSlot || !Sees(slot)) return NoSuchEntity(key);
  return slot;
}

const Controller& Observer::ControllerOf(Slot slot) const {
  const Entity& entity = world_->entity(slot);
  const Controller* const own = PrivateControllerOf(entity);
  return own != nullptr ? *own : entity.controller;
}

Controller Observer::ResolvedControllerOf(Slot slot) const {
  const Controller& controller = ControllerOf(slot);
  if (controller.constraints->empty()) return controller;
  return Resolved(controller, TransformOf(slot), time_,
                  [&](const ConstraintTarget& target) { return LocateTarget(slot, target); });
}

Slot Observer::FindTarget(Slot holder, std::string_view name) const {
  const Slot target = world_->entities().SlotOf(name);
  if (target == kNoSlot) return kNoSlot;
  return (hides_target_ ? hides_target_(*this, holder, target) : !Sees(target)) ? kNoSlot : target;
}

std::optional<glm::dvec3> Observer::LocateTarget(Slot holder,
                                                 const ConstraintTarget& target) const {
  const Slot slot = FindTarget(holder, target.entity);
  if (slot == kNoSlot) return std::nullopt;
  return orrery::LocateTarget(world_->entities(), slot, target, time_,
                              [&](Slot each) -> const Controller& { return ControllerOf(each); });
}

std::optional<Controller> Observer::DisclosedControllerOf(
    Slot slot, absl::FunctionRef<bool(Slot)> knows) const {
  const Controller& controller = ControllerOf(slot);
  std::optional<Controller> disclosed;
  for (size_t i = 0; i < controller.constraints->size(); ++i) {
    const Constraint& constraint = (*controller.constraints)[i];
    for (size_t j = 0; j < constraint.aims.size(); ++j) {
      const ConstraintTarget& target = constraint.aims[j].target;
      if (target.entity.empty()) continue;
      const Slot found = FindTarget(slot, target.entity);
      if (found != kNoSlot && knows(found)) continue;
      // A target that no longer moves the pose is no reason to tell where it is.
      const auto point = constraint.IsSpent(j, time_) ? std::nullopt : LocateTarget(slot, target);
      if (!disclosed) disclosed = controller;
      Constraint::Aim& aim = disclosed->constraints.Edit()[i].aims[j];
      aim.target = {.position = point.value_or(glm::dvec3(0))};
      aim.absent = !point;
    }
  }
  return disclosed;
}

bool Observer::IsPrivatelyPosed(Slot slot) const {
  bool differs = HasPrivateController(slot);
  ForEachTargetEntity(world_->entity(slot).controller, [&](const std::string& name) {
    Slot target = world_->entities().SlotOf(name);
    if (target != kNoSlot && FindTarget(slot, name) == kNoSlot) differs = true;
    for (; target != kNoSlot && !differs; target = world_->entity(target).parent) {
      differs = HasPrivateController(target);
    }
  });
  return differs;
}

Sphere Observer::ModelBoundsOf(Slot slot) const {
  const bool any_private = controllers_ != nullptr && !controllers_->empty();
  const Controller* const own = any_private ? PrivateControllerOf(world_->entity(slot)) : nullptr;
  return own != nullptr ? orrery::BoundsOf(world_->entity(slot).model->rig(), *own)
                        : motion().model_bounds(slot);
}

void Observer::ForEachPrefetched(std::span<const Slot> slots,
                                 absl::FunctionRef<void(Slot)> visit) const {
  constexpr size_t kBatch = 32;
  for (size_t first = 0; first < slots.size(); first += kBatch) {
    const std::span<const Slot> batch =
        slots.subspan(first, std::min(kBatch, slots.size() - first));
    std::array<Slot, kBatch> evaluated;
    size_t count = 0;
    for (const Slot slot : batch) {
      if (IsAtRest(slot) || Cached(slot) != nullptr) {
        PrefetchTransform(slot);
      } else {
        evaluated[count++] = slot;
      }
    }
    world_->entities().PrefetchMotions(std::span(evaluated).first(count));
    for (const Slot slot : batch) visit(slot);
  }
}

Transform Observer::Evaluate(Slot slot) const {
  constexpr uint32_t kShallow = 2;  // Remembering such an ancestor costs more than it saves.
  const Entity& entity = world_->entity(slot);
  if (entity.parent == kNoSlot) return RootTransformAt(entity.placement, time_);
  const auto known = ancestors_.find(entity.parent);
  const Transform carrier =
      known != ancestors_.end() ? known->second : SharedTransformOf(entity.parent);
  if (world_->depth(entity.parent) > kShallow) ancestors_.try_emplace(entity.parent, carrier);
  return CarriedBy(world_->entities(), carrier, entity, time_);
}

Transform Observer::PrivateTransformOf(Slot slot) const {
  const Entity& entity = world_->entity(slot);
  const Slot parent = entity.parent;
  return CarriedBy(world_->entity(parent), TransformOf(parent), ControllerOf(parent), entity, time_,
                   [&](const ConstraintTarget& target) { return LocateTarget(parent, target); });
}

void Observer::Query(const Region& region, std::vector<Slot>& out) const {
  Query(region, out, SIZE_MAX);
}

bool Observer::Query(const Region& region, std::vector<Slot>& out, size_t max_candidates) const {
  const EnvelopeIndex& envelopes = motion().envelopes();
  const double seconds = SecondsFromNow();
  const auto first = std::ssize(out);
  if (!envelopes.exact().Query(region, out, max_candidates)) return false;
  const auto first_moving = std::ssize(out);
  const size_t room = max_candidates - (first_moving - first);
  if (!envelopes.QueryEnvelopes(region, seconds, out, room)) return false;

  // An entity whose envelope lies wholly in the region need not be evaluated.
  const auto is_surely_inside = [&](Slot slot) {
    if (IsAtRest(slot) || Cached(slot) != nullptr) return false;
    const Sphere envelope = envelopes.EnvelopeOf(slot, seconds);
    return Gap(region, {envelope.center}) < -envelope.radius;
  };
  auto kept = std::partition(out.begin() + first_moving, out.end(), is_surely_inside);
  ForEachPrefetched({kept, out.end()}, [&](Slot slot) {
    if (Touches(region, SharedBoundsOf(slot))) *kept++ = slot;
  });
  out.erase(kept, out.end());
  if (only_) {
    const auto unseen = [&](Slot slot) { return !Sees(slot); };
    out.erase(std::remove_if(out.begin() + first, out.end(), unseen), out.end());
  }
  return true;
}

void Observer::Query(const Ray& ray, std::vector<Crossing>& out) const {
  const auto first = std::ssize(out);
  motion().envelopes().exact().Query(ray, out);
  const auto unseen = [&](const Crossing& crossing) { return !Sees(crossing.slot); };
  out.erase(std::remove_if(out.begin() + first, out.end(), unseen), out.end());

  std::vector<Slot> candidates;
  motion().envelopes().QueryEnvelopes(ray, SecondsFromNow(), candidates);
  ForEachPrefetched(candidates, [&](Slot slot) {
    if (!Sees(slot)) return;
    if (const auto distance = Entry(ray, SharedBoundsOf(slot))) out.push_back({slot, *distance});
  });
  if (!candidates.empty()) std::sort(out.begin() + first, out.end());
}

void Observer::QueryCandidates(const Region& region, double seconds, std::vector<Slot>& out) const {
  motion().envelopes().exact().Query(region, out);
  motion().envelopes().QueryEnvelopes(region, seconds, out);
}

void Observer::QueryMovingCandidates(const Region& region, std::vector<Slot>& out) const {
  motion().envelopes().QueryEnvelopes(region, 0, out);
}

bool Observer::IsCandidate(Slot slot, const Region& region, double seconds) const {
  const EnvelopeIndex& envelopes = motion().envelopes();
  return envelopes.Contains(slot) && Touches(region, envelopes.EnvelopeOf(slot, seconds));
}

bool Observer::HangsFromPrivateJoint(Slot slot) const {
  for (const Entity* entity = &world_->entity(slot); entity->parent != kNoSlot;) {
    if (entity->socket_node != kNone && IsPrivatelyPosed(entity->parent)) return true;
    entity = &world_->entity(entity->parent);
  }
  return false;
}

const Controller* Observer::PrivateControllerOf(const Entity& entity) const {
  if (controllers_ == nullptr) return nullptr;
  const auto found = controllers_->find(entity.id);
  const bool current = found != controllers_->end() && found->second.model == entity.model;
  return current ? &found->second.controller : nullptr;
}

}  // namespace orrery
