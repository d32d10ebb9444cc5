#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "sim/world/transform_cache.h"
#include "sim/world/world.h"

namespace orrery {

// A session's own copy of an entity's controller.
struct PrivateController {
  ModelRef model;  // What the controller's indices refer to. It counts while the entity has it.
  Controller controller;
};

using PrivateControllers = absl::flat_hash_map<EntityId, PrivateController>;

class Observer;

// Whether a reader may not learn where `target` is from a constraint of `holder`.
using TargetFilter = std::function<bool(const Observer& observer, Slot holder, Slot target)>;

// A world at one moment, as one reader sees it: through that reader's private controllers, if any,
// and at any world time, by extrapolating the present parameters. Every question about where
// entities are goes through one, which evaluates the motions that the answer needs.
//
// It is cheap to make, is for one thread, and is valid until the world next changes.
class Observer {
 public:
  explicit Observer(const World& world, const PrivateControllers* controllers = nullptr,
                    std::optional<double> time = std::nullopt)
      : world_(&world), controllers_(controllers) {
    SetTime(time.value_or(world.time()));
  }
  // Takes the transforms that `cache` has from there. The answers are the same.
  Observer(const World& world, const TransformCache& cache,
           const PrivateControllers* controllers = nullptr)
      : Observer(world, controllers) {
    cache_ = &cache;
  }

  const World& world() const { return *world_; }
  double time() const { return time_; }
  void SetTime(double time) {
    time_ = time;
    present_ = time == world_->time();
    ancestors_.clear();
  }

  // From now on only `slots` exist for this reader. They are sorted, and outlive it.
  void ConfineTo(std::span<const Slot> slots) { only_ = slots; }
  const std::optional<std::span<const Slot>>& confinement() const { return only_; }
  bool Sees(Slot slot) const { return !only_ || std::ranges::binary_search(*only_, slot); }
  // An entity that it does not see gives the same error as one that does not exist.
  absl::StatusOr<Slot> Find(const EntityKey& key) const;

  const Controller& ControllerOf(Slot slot) const;
  bool HasPrivateController(Slot slot) const {
    return PrivateControllerOf(world_->entity(slot)) != nullptr;
  }
  // A copy that can be posed at this moment without the world: the targets of its constraints are
  // points in the model's space.
  Controller ResolvedControllerOf(Slot slot) const;

  // From now on constraints ignore the targets that `is_hidden` names. Without a filter they ignore
  // those that the reader does not see.
  void HideTargets(TargetFilter is_hidden) { hides_target_ = std::move(is_hidden); }
  // The entity that a constraint of `holder` aims at; or kNoSlot, if it is gone or hidden.
  Slot FindTarget(Slot holder, std::string_view name) const;
  // Where that target is in the world.
  std::optional<glm::dvec3> LocateTarget(Slot holder, const ConstraintTarget& target) const;
  // The controller for a reader that has only the entities which `knows` admits. A target that is
  // gone or hidden is absent, and any other unknown one is a point in the world. It gives nothing
  // if that changes nothing.
  std::optional<Controller> DisclosedControllerOf(Slot slot,
                                                  absl::FunctionRef<bool(Slot)> knows) const;
  // The same for the entities that it sees, if anything is kept from this reader.
  std::optional<Controller> DisclosedControllerOf(Slot slot) const {
    if (!hides_target_ && !only_) return std::nullopt;
    return DisclosedControllerOf(slot, [&](Slot target) { return Sees(target); });
  }

  // In the world. It follows the joints of privately animated ancestors.
  Transform TransformOf(Slot slot) const {
    return IsPrivatelyPlaced(slot) ? PrivateTransformOf(slot) : SharedTransformOf(slot);
  }
  // In model space, around all that its model may do.
  Sphere ModelBoundsOf(Slot slot) const;
  // The same, in the world.
  Sphere BoundsOf(Slot slot) const { return TransformOf(slot) * ModelBoundsOf(slot); }
  // Whether the entity, or an ancestor, hangs from a joint that is posed privately.
  bool IsPrivatelyPlaced(Slot slot) const { return MayDiffer() && HangsFromPrivateJoint(slot); }
  // Whether its pose may differ from the shared one: it has a private controller, or aims at an
  // entity that is hidden or privately animated.
  bool IsPrivatelyPosed(Slot slot) const;

  // The rest go by the shared controllers.

  Transform SharedTransformOf(Slot slot) const {
    if (IsAtRest(slot)) return motion().rest_transform(slot);
    const TransformCache::Resolved* const cached = Cached(slot);
    return cached != nullptr ? cached->transform : Evaluate(slot);
  }
  // The last revision at which its present transform may have changed.
  uint64_t MovedAt(Slot slot) const {
    const TransformCache::Resolved* const cached = world_->IsMoving(slot) ? Cached(slot) : nullptr;
    return cached != nullptr ? cached->moved : world_->MovedAt(slot);
  }
  // Starts to load its transform, if that needs no evaluation.
  void PrefetchTransform(Slot slot) const {
    if (!world_->IsMoving(slot)) return Prefetch(motion().rest_transform(slot));
    if (cache_ != nullptr) cache_->Prefetch(slot);
  }

  // The same for what BoundsOf and DriftOf read besides.
  void PrefetchBounds(Slot slot) const { motion().PrefetchShape(slot); }
  // Calls `visit` on each slot in order, loading what their transforms need a batch at a time.
  void ForEachPrefetched(std::span<const Slot> slots, absl::FunctionRef<void(Slot)> visit) const;

  // These append the entities that it sees whose bounds touch a region, in no order, or that a ray
  // enters, nearest first.
  void Query(const Region& region, std::vector<Slot>& out) const;
  void Query(const Ray& ray, std::vector<Crossing>& out) const;
  // Returns false early, with `out` incomplete, if the region holds more than `max_candidates`.
  bool Query(const Region& region, std::vector<Slot>& out, size_t max_candidates) const;

  // These evaluate nothing. They are for a reader that follows the world from its present on, and
  // wants to evaluate as little as it can.

  // Appends every entity that may touch `region` within `seconds`, and some that will not.
  void QueryCandidates(const Region& region, double seconds, std::vector<Slot>& out) const;
  // The same for the present, without the entities that are fixed in place.
  void QueryMovingCandidates(const Region& region, std::vector<Slot>& out) const;
  // Whether QueryCandidates might give this one. The slot may be free.
  bool IsCandidate(Slot slot, const Region& region, double seconds) const;
  // A sphere around its bounds at the observer's time.
  Sphere LooseBoundsOf(Slot slot) const {
    return motion().envelopes().EnvelopeOf(slot, SecondsFromNow());
  }
  // Of its bounds, until a command changes it or an ancestor.
  Drift DriftOf(Slot slot) const { return motion().drift(slot); }
  // Holds its bounds now. At other times they are outside it by at most the speed times the
  // difference, under its present parameters.
  Sphere EnvelopeOf(Slot slot) const { return motion().envelopes().EnvelopeOf(slot, 0); }
  double EnvelopeSpeedOf(Slot slot) const { return motion().envelopes().SpeedOf(slot); }

 private:
  const MotionIndex& motion() const { return world_->motion_; }
  // Whether anything may be posed otherwise than by the shared state.
  bool MayDiffer() const {
    return (controllers_ != nullptr && !controllers_->empty()) || hides_target_ || only_;
  }
  bool IsAtRest(Slot slot) const {
    const Mobility mobility = motion().mobility(slot);
    return present_ ? mobility != Mobility::kMoving : mobility == Mobility::kFixed;
  }
  const TransformCache::Resolved* Cached(Slot slot) const {
    return cache_ != nullptr && present_ ? cache_->Find(*world_, slot) : nullptr;
  }
  double SecondsFromNow() const { return std::abs(time_ - world_->time()); }
  Sphere SharedBoundsOf(Slot slot) const {
    return SharedTransformOf(slot) * motion().model_bounds(slot);
  }

  Transform Evaluate(Slot slot) const;
  Transform PrivateTransformOf(Slot slot) const;
  bool HangsFromPrivateJoint(Slot slot) const;
  const Controller* PrivateControllerOf(const Entity& entity) const;

  const World* world_;
  const PrivateControllers* controllers_;
  const TransformCache* cache_ = nullptr;
  double time_ = 0;
  bool present_ = true;
  std::optional<std::span<const Slot>> only_;
  TargetFilter hides_target_;
  // Those deep in a moving tree that it has evaluated, which would otherwise be evaluated again for
  // each descendant.
  mutable absl::flat_hash_map<Slot, Transform> ancestors_;
};

}  // namespace orrery
