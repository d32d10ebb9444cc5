#include "sim/world/motion_index.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "sim/base/error.h"
#include "sim/base/workers.h"
#include "sim/math/stagger.h"
#include "sim/world/entities/hierarchy.h"
#include "sim/world/morton_order.h"

namespace orrery {
namespace {

constexpr Sphere kPointBounds;
constexpr double kLongestEnvelopeSeconds = 1e6;
constexpr size_t kEnvelopesAtOnce = 1024;
constexpr size_t kEnvelopesAhead = 8;

// How far an envelope may reach beyond bounds of this radius. A larger one is renewed less often,
// but makes every query nearby evaluate more entities that are not in its region.
double AllowedLooseness(double radius) {
  constexpr double kUsualMetres = 16;
  return radius > 0 ? std::min(kUsualMetres * radius, kUsualMetres + radius) : kUsualMetres;
}

float RoundedUp(double value) {
  return value < 1e30 ? static_cast<float>(value * (1 + 1e-6)) : INFINITY;
}

// Something that has come to rest is not evaluated again, so its last bits may differ.
bool AreClose(const Transform& a, const Transform& b) {
  return glm::distance(a.position, b.position) <= 1e-6 && a.scale == b.scale &&
         std::abs(glm::dot(a.rotation, b.rotation)) >= 1 - 1e-9;
}

}  // namespace

MotionIndex::MotionIndex(EntityTable& entities, const OctreeOptions& options)
    : entities_(entities), envelopes_(options) {}

void MotionIndex::Grow() {
  mobilities_.resize(entities_.slot_count());
  rest_transforms_.resize(entities_.slot_count());
  shapes_.resize(entities_.slot_count());
  if (entities_.has_trees()) depths_.resize(entities_.slot_count());
}

void MotionIndex::Remove(Slot slot) {
  SetMobility(slot, Mobility::kFixed);
  envelopes_.Remove(slot);
  timers_.Set(slot, kNever);
  enlarged_bounds_.erase(slot);
  shapes_[slot] = {};
}

void MotionIndex::RefreshModelBounds(Slot slot) {
  const Entity& entity = entities_[slot];
  const Sphere& usual = entity.model ? entity.model->rig().sphere : kPointBounds;
  const Sphere own = entity.model ? BoundsOf(entity.model->rig(), entity.controller) : usual;
  if (own == usual) enlarged_bounds_.erase(slot);
  shapes_[slot].model_bounds = own == usual ? &usual : &(enlarged_bounds_[slot] = own);
}

bool MotionIndex::Place(Slot slot, double now) {
  Entity& entity = entities_[slot];
  const bool root = entity.parent == kNoSlot;
  if (slot < depths_.size()) depths_[slot] = root ? 0 : depth(entity.parent) + 1;
  if (root && entity.placement.motions.empty() && !entity.placement.glide &&
      envelopes_.IsExact(slot)) {
    // An outside simulator's entities, thousands in every tick, have nothing to evaluate.
    displaced_.push_back(slot);
    return SetRestTransform(slot, entity.placement.transform);
  }

  if (entity.placement.glide) entities_.PreserveInSnapshots(slot);
  double due = DropFinishedGlide(entity.placement, now);
  if (const double rest = OwnRestTime(entity); rest > now) due = std::min(due, rest);
  const Mobility mobility = MobilityOf(entity, now);
  bool moved = SetMobility(slot, mobility);
  if (mobility != Mobility::kMoving) {
    moved |= SetRestTransform(
        slot, root ? entity.placement.At(now)
                   : CarriedBy(entities_, rest_transforms_[entity.parent], entity, now));
  }
  timers_.Set(slot, due);
  if (mobility == Mobility::kFixed) {
    PutExact(slot);
  } else if (envelopes_.Contains(slot)) {
    const auto [envelope, expiry] = ChooseEnvelope(slot, now);
    PutEnvelope(slot, envelope, expiry);
  } else {
    new_movers_.push_back(slot);
  }
  return moved;
}

void MotionIndex::Commit(double now, Workers& workers) {
  envelopes_.MoveExact(displaced_, workers, [&](size_t first, std::span<Sphere> bounds) {
    for (size_t i = 0; i < bounds.size(); ++i) {
      const Slot slot = displaced_[first + i];
      bounds[i] = rest_transforms_[slot] * model_bounds(slot);
    }
  });
  displaced_.clear();
  if (!new_movers_.empty()) PutNewEnvelopes(now, workers);
}

double MotionIndex::OwnRestTime(const Entity& entity) const {
  const double placed = entity.placement.RestTime();
  if (entity.socket_node == kNone) return placed;
  const Entity& parent = entities_[entity.parent];
  return std::max(placed, RestTime(parent.controller, parent.model->rig()));
}

Mobility MotionIndex::MobilityOf(const Entity& entity, double now) const {
  const double rest = OwnRestTime(entity);
  const Mobility own = rest > now        ? Mobility::kMoving
                       : rest == -kNever ? Mobility::kFixed
                                         : Mobility::kStopped;
  return entity.parent == kNoSlot ? own : std::max(own, mobilities_[entity.parent]);
}

// Returns whether it has started or stopped moving.
bool MotionIndex::SetMobility(Slot slot, Mobility mobility) {
  const bool was_moving = std::exchange(mobilities_[slot], mobility) == Mobility::kMoving;
  if (was_moving) --moving_count_;
  if (mobility == Mobility::kMoving) ++moving_count_;
  return was_moving != (mobility == Mobility::kMoving);
}

// Returns whether that is a change.
bool MotionIndex::SetRestTransform(Slot slot, const Transform& transform) {
  if (transform == rest_transforms_[slot]) return false;
  rest_transforms_[slot] = transform;
  return true;
}

void MotionIndex::PutExact(Slot slot) {
  shapes_[slot].speed = shapes_[slot].sway = 0;
  envelopes_.PutExact(slot, rest_transforms_[slot] * model_bounds(slot));
}

std::pair<Sphere, MotionIndex::Expiry> MotionIndex::ChooseEnvelope(Slot slot, double now) {
  const bool moving = mobilities_[slot] == Mobility::kMoving;
  const Sphere& bounds = model_bounds(slot);
  const TransformEnvelope always = TransformEnvelopeOf(slot, {});
  const Envelope whole = always * bounds;
  // The drift of a shorter span would not hold after that span.
  shapes_[slot].speed = moving ? RoundedUp(whole.drift.speed) : 0;
  shapes_[slot].sway = moving ? RoundedUp(whole.drift.sway) : 0;

  const double radius = always.max_scale() * bounds.radius;
  const double looseness = AllowedLooseness(radius);
  const auto during = [&](double end) {
    return (TransformEnvelopeOf(slot, {now, end}) * bounds).sphere;
  };
  if (whole.sphere.radius <= radius + looseness ||
      whole.sphere.radius <= during(now).radius + looseness || whole.drift.speed == 0) {
    return {whole.sphere, {}};
  }
  const double lifetime = std::min(2 * looseness / whole.drift.speed, kLongestEnvelopeSeconds);
  const double end = moving ? now + StaggerOf(slot) * lifetime : now;
  return {during(end), {moving ? std::nextafter(end, kNever) : kNever, whole.drift.speed}};
}

void MotionIndex::PutEnvelope(Slot slot, const Sphere& envelope, const Expiry& expiry) {
  if (expiry.speed == 0) return envelopes_.PutPermanent(slot, envelope);
  envelopes_.PutTemporary(slot, envelope, expiry.speed);
  timers_.Set(slot, std::min(timers_.TimeOf(slot), expiry.time));
}

// A scatter, or a world that is loaded, may bring millions.
void MotionIndex::PutNewEnvelopes(double now, Workers& workers) {
  const std::vector<Slot> slots = std::exchange(new_movers_, {});
  LargeVector<Sphere> envelopes(slots.size());
  LargeVector<Expiry> expiries(slots.size());
  workers.ForEachRange(slots.size(), kEnvelopesAtOnce, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      std::tie(envelopes[i], expiries[i]) = ChooseEnvelope(slots[i], now);
    }
  });
  const std::vector<uint32_t> order = MortonOrder(envelopes);
  for (size_t i = 0; i < order.size(); ++i) {
    const uint32_t later = order[std::min(i + kEnvelopesAhead, order.size() - 1)];
    Prefetch(slots[later]);
    Prefetch(envelopes[later]);
    Prefetch(expiries[later]);
    PutEnvelope(slots[order[i]], envelopes[order[i]], expiries[order[i]]);
  }
}

TransformEnvelope MotionIndex::TransformEnvelopeOf(Slot slot, const TimeSpan& span) const {
  if (mobilities_[slot] == Mobility::kFixed) return TransformEnvelope(rest_transforms_[slot]);
  const Entity& entity = entities_[slot];
  const TransformEnvelope local(entity.placement, span);
  if (entity.parent == kNoSlot) return local;
  const TransformEnvelope carrier = TransformEnvelopeOf(entity.parent, span);
  if (entity.socket_node == kNone) return carrier * local;
  const Entity& parent = entities_[entity.parent];
  const double reach = ReachOfNode(parent.model->rig(), parent.controller, entity.socket_node);
  return carrier * TransformEnvelope::OfSocket(reach) * local;
}

absl::Status MotionIndex::Validate(Slot slot, double now) const {
  const Entity& entity = entities_[slot];
  const auto expect = [](bool holds, std::string_view what) {
    return holds ? absl::OkStatus() : Internal("INCONSISTENT", "wrong %s", what);
  };
  ORRERY_RETURN_IF_ERROR(expect(envelopes_.Contains(slot) == (entity.id != 0), "membership"));
  ORRERY_RETURN_IF_ERROR(expect(mobility(slot) == MobilityOf(entity, now), "mobility"));
  ORRERY_RETURN_IF_ERROR(expect(timers_.TimeOf(slot) > now, "timer"));
  if (entity.id == 0) return absl::OkStatus();

  ORRERY_RETURN_IF_ERROR(
      expect(depth(slot) == (entity.parent == kNoSlot ? 0 : depth(entity.parent) + 1), "depth"));
  const Sphere own = entity.model ? BoundsOf(entity.model->rig(), entity.controller) : Sphere();
  ORRERY_RETURN_IF_ERROR(expect(model_bounds(slot) == own, "model bounds"));
  const Transform transform = WorldTransformAt(entities_, slot, now);
  ORRERY_RETURN_IF_ERROR(
      expect(mobility(slot) == Mobility::kMoving || AreClose(rest_transforms_[slot], transform),
             "transform"));
  const Sphere envelope = envelopes_.EnvelopeOf(slot, 0);
  if (mobility(slot) == Mobility::kFixed) {
    return expect(envelopes_.IsExact(slot) && envelope == rest_transforms_[slot] * own, "bounds");
  }
  const Sphere bounds = transform * own;
  return expect(glm::distance(bounds.center, envelope.center) + bounds.radius <= envelope.radius,
                "envelope");
}

}  // namespace orrery
