#include "sim/collision/contacts.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "sim/base/error.h"
#include "sim/world/entities/hidden_nodes.h"
#include "sim/world/entities/hierarchy.h"

namespace orrery {
namespace {

constexpr size_t kBodiesInARange = 64;
constexpr size_t kPairsInARange = 256;

size_t NodeCount(const Entity& entity) {
  return entity.model ? entity.model->rig().skeleton.size() : 0;
}

bool FilterAdmits(const EntityTable& entities, Slot slot, Slot other) {
  const Sparse<CollisionFilter>& filter = entities[slot].traits->collision;
  if (!filter) return true;
  return filter->MaskAdmits(*entities[other].traits->collision) &&
         !(filter->ignore_ancestors && IsAncestor(entities, other, slot));
}

// A collider that ignores its ancestors touches other things once one of them has another parent,
// even if it has not moved.
bool HasNewAncestors(const World& world, Slot slot, uint64_t revision) {
  if (world.last_identity_change() <= revision) return false;
  if (!world.entity(slot).traits->collision->ignore_ancestors) return false;
  for (Slot above = world.entity(slot).parent; above != kNoSlot;
       above = world.entity(above).parent) {
    if (world.stamps(above)[EntityPart::kIdentity] > revision) return true;
  }
  return false;
}

}  // namespace

absl::Status Contacts::Update(World& world) {
  for (const Slot slot : posed_) states_[slot] = {};
  posed_.clear();
  const size_t known = awake_.size();
  world.TakeDisturbedColliders(awake_);
  if (awake_.empty()) return absl::OkStatus();
  if (awake_.size() > known) {
    std::ranges::sort(awake_);
    awake_.erase(std::unique(awake_.begin(), awake_.end()), awake_.end());
  }
  states_.resize(world.entities().slot_count());
  changing_.resize(states_.size());

  FindActive(world);
  UpdateBounds(world);
  const bool fits = FindCandidates(world);
  if (fits) {
    PoseCandidates(world);
    TestCandidates(world);
  } else {
    candidates_.clear();
    for (const Slot slot : active_) states_[slot] = {};
  }
  EndContacts(world);
  BeginContacts(world);
  if (fits) Remember(world);
  for (const Slot slot : active_) states_[slot] = {};

  if (fits) return absl::OkStatus();
  return ResourceExhausted("TOO_MANY_CONTACTS",
                           "more than %d pairs of colliders are close together, so contact events "
                           "wait; spread them out, or raise --max-contact-pairs",
                           options_.max_pairs);
}

// The colliders whose shapes may have changed since the last update.
void Contacts::FindActive(const World& world) {
  const Observer observer(world);
  // A despawn counts as one.
  const bool any_new_identity = world.last_identity_change() > revision_;
  active_.clear();
  for (const Slot slot : awake_) {
    const Stamps& stamps = world.stamps(slot);
    if (any_new_identity && !world.colliders().contains(slot)) {
      if (octree_.Contains(slot)) octree_.Remove(slot);
      groups_.Remove(slot);
      changing_[slot] = false;
      continue;
    }
    if (any_new_identity && stamps[EntityPart::kIdentity] > revision_) {
      groups_.Put(slot, *world.entity(slot).traits->collision);
    }
    if (changing_[slot] || world.IsMoving(slot) || HasNewAncestors(world, slot, revision_) ||
        std::max(observer.MovedAt(slot),
                 stamps.Latest({EntityPart::kIdentity, EntityPart::kController})) > revision_) {
      active_.push_back(slot);
      states_[slot].active = true;
    }
  }
}

void Contacts::UpdateBounds(const World& world) {
  transforms_.Begin(world);
  for (const Slot slot : active_) {
    transforms_.Want(world, slot);
  }
  transforms_.Resolve(world);
  const Observer observer(world, transforms_);
  for (const Slot slot : active_) {
    const Sphere bounds = observer.BoundsOf(slot);
    octree_.Contains(slot) ? octree_.Move(slot, bounds) : octree_.Insert(slot, bounds);
  }
}

// The pairs of colliders whose spheres touch, whose filters admit each other, and of which at least
// one is active. Returns false if there are too many.
bool Contacts::FindCandidates(const World& world) {
  candidates_.clear();
  const size_t resting = std::ranges::count_if(touching_, [&](const Contact& contact) {
    const Pair& pair = contact.pair;
    return !IsActive(pair) && AreColliders(world, pair);
  });
  searchers_.clear();
  groups_.ChooseSearchers(active_, searchers_);
  std::erase_if(searchers_, [&](Slot slot) { return std::exchange(states_[slot].searches, true); });
  const bool fits = std::ranges::all_of(searchers_, [&](Slot slot) {
    FindCandidatesOf(world, slot);
    return resting + candidates_.size() <= options_.max_pairs;
  });
  for (const Slot slot : searchers_) states_[slot].searches = false;
  return fits;
}

void Contacts::FindCandidatesOf(const World& world, Slot slot) {
  nearby_.clear();
  octree_.Query(octree_.SphereOf(slot), nearby_);
  for (const Slot other : nearby_) {
    // Two that both search find each other, and the pair is taken once.
    if (states_[other].searches && other <= slot) continue;
    if (!states_[slot].active && !states_[other].active) continue;
    if (!groups_.MayTouch(slot, other) || !FilterAdmits(world.entities(), slot, other) ||
        !FilterAdmits(world.entities(), other, slot)) {
      continue;
    }
    const EntityId id = world.stamps(slot).id;
    const EntityId other_id = world.stamps(other).id;
    candidates_.push_back(id < other_id ? Pair{{id, other_id}, slot, other}
                                        : Pair{{other_id, id}, other, slot});
  }
}

void Contacts::PoseCandidates(const World& world) {
  size_t matrix_count = 0;
  for (const Pair& pair : candidates_) {
    for (const Slot slot : {pair.slot, pair.other}) {
      if (std::exchange(states_[slot].posed, true)) continue;
      posed_.push_back(slot);
      matrix_count += NodeCount(world.entity(slot));
    }
  }
  matrices_.resize(std::max(matrices_.size(), matrix_count));
  bodies_.resize(std::max(bodies_.size(), posed_.size()));

  // Those with a model come first, so that a job and its body have the same index.
  std::ranges::partition(posed_, [&](Slot slot) { return world.entity(slot).model != nullptr; });
  jobs_.clear();
  resolved_.clear();
  resolved_.reserve(posed_.size());  // The jobs point into it.
  std::span<glm::mat4> unused(matrices_);
  for (size_t i = 0; i < posed_.size(); ++i) {
    states_[posed_[i]].body = i;
    const Entity& entity = world.entity(posed_[i]);
    if (!entity.model) continue;
    const Controller* controller = &entity.controller;
    if (!controller->constraints->empty()) {
      controller =
          &resolved_.emplace_back(Observer(world, transforms_).ResolvedControllerOf(posed_[i]));
    }
    jobs_.push_back(
        {&entity.model->rig(), controller, world.time(), unused.first(NodeCount(entity))});
    unused = unused.subspan(NodeCount(entity));
  }
  PoseBatch(jobs_, world.workers());
  world.workers().ForEachRange(posed_.size(), kBodiesInARange, [&](size_t begin, size_t end) {
    const Observer observer(world, transforms_);
    for (size_t i = begin; i < end; ++i) {
      const Entity& entity = world.entity(posed_[i]);
      bodies_[i].Assign(entity.model, observer.TransformOf(posed_[i]),
                        i < jobs_.size() ? jobs_[i].matrices : std::span<glm::mat4>(),
                        HiddenNodesOf(entity));
    }
  });
}

// Leaves only the candidates that touch, by ids.
void Contacts::TestCandidates(const World& world) {
  world.workers().ForEachRange(candidates_.size(), kPairsInARange, [&](size_t begin, size_t end) {
    for (Pair& pair : std::span(candidates_).subspan(begin, end - begin)) {
      bodies_[states_[pair.slot].body].ForEachTouch(bodies_[states_[pair.other].body],
                                                    [&](int node, int other_node) {
                                                      pair.nodes = {node, other_node};
                                                      pair.touches = true;
                                                      return false;
                                                    });
    }
  });
  std::erase_if(candidates_, [](const Pair& pair) { return !pair.touches; });
  std::ranges::sort(candidates_, {}, &Pair::ids);
}

void Contacts::EndContacts(World& world) {
  std::erase_if(touching_, [&](const Contact& contact) {
    const Pair& pair = contact.pair;
    const bool lasts =
        AreColliders(world, pair) &&
        (!IsActive(pair) || std::ranges::binary_search(candidates_, pair.ids, {}, &Pair::ids));
    if (!lasts) Raise(world, Event::Kind::kContactEnd, contact);
    return !lasts;
  });
}

void Contacts::BeginContacts(World& world) {
  const auto ids_of = [](const Contact& contact) { return contact.pair.ids; };
  const auto lasting = std::ssize(touching_);
  for (const Pair& pair : candidates_) {
    if (std::ranges::binary_search(std::span(touching_).first(lasting), pair.ids, {}, ids_of))
      continue;
    touching_.push_back({pair, world.entity(pair.slot).name, world.entity(pair.other).name});
    const ContactPoint point = PointOf(world, pair);
    Raise(world, Event::Kind::kContactBegin, touching_.back(), &point);
  }
  if (std::ssize(touching_) == lasting) return;
  const auto moved = std::make_move_iterator(touching_.begin());
  merged_.clear();
  std::merge(moved, moved + lasting, moved + lasting, moved + std::ssize(touching_),
             std::back_inserter(merged_),
             [](const Contact& a, const Contact& b) { return a.pair.ids < b.pair.ids; });
  touching_.swap(merged_);
}

void Contacts::Remember(const World& world) {
  revision_ = world.revision();
  for (const Slot slot : active_) {
    const Entity& entity = world.entity(slot);
    changing_[slot] =
        world.IsMoving(slot) ||
        (entity.model && !IsStill(entity.controller, entity.model->rig(), world.time()));
  }
  std::erase_if(awake_, [&](Slot slot) { return !changing_[slot]; });
}

// Whether both entities of a known contact still exist and collide.
bool Contacts::AreColliders(const World& world, const Pair& pair) const {
  const auto collides = [&](Slot slot, EntityId id) {
    const Stamps& stamps = world.stamps(slot);
    return stamps.id == id &&
           (stamps[EntityPart::kIdentity] <= revision_ || world.entity(slot).traits->collider);
  };
  return collides(pair.slot, pair.ids.first) && collides(pair.other, pair.ids.second);
}

// `pair` was posed in this update.
ContactPoint Contacts::PointOf(const World& world, const Pair& pair) const {
  const auto name_of = [&](Slot slot, int node) {
    return node == kNone ? "" : world.entity(slot).model->rig().skeleton.names[node];
  };
  return {name_of(pair.slot, pair.nodes.node), name_of(pair.other, pair.nodes.other_node),
          CommonPoint(bodies_[states_[pair.slot].body].BoxOf(pair.nodes.node),
                      bodies_[states_[pair.other].body].BoxOf(pair.nodes.other_node))};
}

void Contacts::Raise(World& world, Event::Kind kind, const Contact& contact,
                     const ContactPoint* point) {
  world.Raise({.kind = kind,
               .time = world.time(),
               .entity_id = contact.pair.ids.first,
               .entity = contact.name,
               .other_id = contact.pair.ids.second,
               .other = contact.other_name,
               .contact = point});
}

}  // namespace orrery
