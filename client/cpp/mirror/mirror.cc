#include "client/cpp/mirror/mirror.h"

#include <algorithm>
#include <utility>

#include "proto/wire/animation/animation.h"
#include "proto/wire/compact/deltas.h"
#include "proto/wire/geometry/geometry.h"
#include "proto/wire/patch/patches.h"
#include "proto/wire/world/entity.h"
#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/math/ranges.h"

namespace orrery::client {
namespace {

using Left = v1::SessionUpdate::Left;

absl::StatusOr<Placement> CheckedPlacement(const v1::Entity& description) {
  ORRERY_ASSIGN_OR_RETURN(Placement placement, wire::PlacementFromProto(description));
  for (const Motion& motion : placement.motions) {
    ORRERY_RETURN_IF_ERROR(Start({motion.kind, motion.start_time}, 0).status());
  }
  return placement;
}

template <typename Callback, typename Items>
void CallFor(const Callback& callback, const Items& items) {
  if (!callback) return;
  for (const auto* item : items) callback(*item);
}

}  // namespace

// What one update has done, for the callbacks.
struct Mirror::News {
  std::vector<std::pair<std::unique_ptr<SeenEntity>, Left::Reason>> left;
  std::vector<const SeenEntity*> entered;
  std::vector<const SeenEntity*> changed;
  std::vector<const SeenEntity*> moved;
  std::vector<SeenEntity*> patched;  // These are in `changed` too.
};

absl::Status Mirror::Apply(const v1::SessionUpdate& update) {
  News news;
  if (!update.session().empty()) StartStream(update, news);
  avatar_despawned_ |= update.avatar_despawned();
  const absl::Status status = ApplyFields(update, news);
  streaming_ = status.ok();
  synced_ &= status.ok();
  RunCallbacks(update, news);
  return status.ok() ? status
                     : DataLoss("BAD_UPDATE", "update %d: %s", update.sequence(), status.message());
}

void Mirror::StartStream(const v1::SessionUpdate& update, News& news) {
  for (SeenEntity* entity : members_) entity->member_index_.reset();
  members_.clear();
  tracks_.clear();
  // Another incarnation's ids mean other entities.
  if (update.incarnation() != incarnation_) DropNonMembers(Left::REASON_DESPAWNED, news);
  // Trails from another time would be interpolated with those of the new one.
  if (std::exchange(replaying_, update.replay()) || replaying_) {
    DropNonMembers(Left::REASON_UNSPECIFIED, news);
  }
  incarnation_ = update.incarnation();
  session_ = update.session();
  avatar_id_ = update.avatar_id();
  avatar_despawned_ = false;
  sequence_ = update.sequence() - 1;
  timing_.time = update.time();
  tick_hz_ = update.tick_hz();
  quiet_ticks_ = std::ranges::count(update.features(), int{v1::FEATURE_QUIET_TICKS}) > 0;
  synced_ = false;
  streaming_ = true;
}

absl::Status Mirror::ApplyFields(const v1::SessionUpdate& update, News& news) {
  if (!streaming_ || update.sequence() != sequence_ + 1) {
    return DataLoss("BAD_UPDATE", "it does not follow the last that was applied");
  }
  ORRERY_RETURN_IF_ERROR(CheckRange("time", update.time(), timing_.time, 1e15));
  sequence_ = update.sequence();
  tick_ = update.tick();
  revision_ = update.revision();
  last_event_ = update.last_event();
  backlog_ = update.backlog();
  AdvanceTime(update);

  ORRERY_ASSIGN_OR_RETURN(const std::vector<v1::Entity> patched, Patched(update));
  for (const v1::Entity& description : update.entered()) {
    ORRERY_RETURN_IF_ERROR(Enter(description, news));
  }
  for (const v1::Entity& description : update.changed()) {
    ORRERY_ASSIGN_OR_RETURN(SeenEntity* const entity, FindMember(description.id()));
    ORRERY_RETURN_IF_ERROR(Describe(*entity, description));
    news.changed.push_back(entity);
  }
  for (const v1::Entity& description : patched) {
    ORRERY_ASSIGN_OR_RETURN(SeenEntity* const entity, FindMember(description.id()));
    ORRERY_RETURN_IF_ERROR(Describe(*entity, description, /*patched=*/true));
    news.changed.push_back(entity);
    news.patched.push_back(entity);
  }
  ORRERY_RETURN_IF_ERROR(ApplyMoves(update, news));
  // A patch has no position or rotation, but a description is to say where the entity was then.
  for (SeenEntity* const entity : news.patched) {
    wire::ToProto(TransformOf(*entity), entity->description_.mutable_world_transform());
  }
  for (const auto& joints : update.poses()) ORRERY_RETURN_IF_ERROR(ApplyPose(joints));
  for (const Left& left : update.left()) ORRERY_RETURN_IF_ERROR(Leave(left, news));

  // These left between two streams, so the reason is not known.
  if (update.synced() && !std::exchange(synced_, true)) {
    DropNonMembers(Left::REASON_UNSPECIFIED, news);
  }
  return absl::OkStatus();
}

// A change dates from the last tick that is known not to have had it. With quiet ticks that can be
// much later than the previous update.
void Mirror::AdvanceTime(const v1::SessionUpdate& update) {
  timing_.previous_time = std::exchange(timing_.time, update.time());
  if (quiet_ticks_ && update.tick() > update.skipped_ticks()) {
    const double quiet = static_cast<double>(update.tick() - update.skipped_ticks() - 1) / tick_hz_;
    if (quiet > timing_.previous_time && quiet <= timing_.time) timing_.previous_time = quiet;
  }
  if (update.has_pace()) paused_ = update.pace() == 0;
}

absl::StatusOr<std::vector<v1::Entity>> Mirror::Patched(const v1::SessionUpdate& update) const {
  std::vector<v1::Entity> descriptions;
  const auto copy_member = [&](uint64_t index) -> v1::Entity* {
    if (index >= members_.size() || descriptions.size() == members_.size()) return nullptr;
    return &descriptions.emplace_back(members_[index]->description_);
  };
  ORRERY_RETURN_IF_ERROR(
      wire::ReadPatches(update.patches(), {update.tick(), tick_hz_}, copy_member));
  return descriptions;
}

absl::Status Mirror::Enter(const v1::Entity& description, News& news) {
  SeenEntity* entity = nullptr;
  if (const auto known = by_id_.find(description.id()); known != by_id_.end()) {
    entity = known->second.get();
    if (entity->member_index_) {
      return DataLoss("BAD_UPDATE", "entity %d enters twice", entity->id());
    }
    ORRERY_RETURN_IF_ERROR(Describe(*entity, description));
    news.changed.push_back(entity);
  } else {
    auto made = std::make_unique<SeenEntity>();
    entity = made.get();
    ORRERY_RETURN_IF_ERROR(Describe(*entity, description));
    entity->trail_.Restart(entity->trail_.latest(), timing_.time);
    by_id_[description.id()] = std::move(made);
    news.entered.push_back(entity);
  }
  entity->member_index_ = members_.size();
  members_.push_back(entity);
  tracks_.emplace_back();
  return absl::OkStatus();
}

absl::Status Mirror::Describe(SeenEntity& entity, const v1::Entity& description, bool patched) {
  if (description.id() == 0 || (entity.id() != 0 && entity.name() != description.name())) {
    return DataLoss("BAD_UPDATE", "entity %s has the wrong id", Quoted(description.name()));
  }
  if (description.parent_id() != 0) {
    ORRERY_RETURN_IF_ERROR(Within("parentId", FindMember(description.parent_id()).status()));
  }
  SeenEntity::Parameters parameters;
  if (description.has_transform()) {
    ORRERY_ASSIGN_OR_RETURN(parameters.placement, CheckedPlacement(description));
  }
  std::shared_ptr<const Rig> rig;
  if (rigs_ && !description.model().empty()) {
    rig = rigs_(description.model(), description.model_hash());
  }
  if (rig) {
    ORRERY_ASSIGN_OR_RETURN(parameters.controller, wire::FromProto(description.controller(), *rig));
  }

  // The trail of an entity that was evaluated has not followed it.
  if (entity.parameters_.placement && !parameters.placement) {
    entity.trail_.Restart(TransformAt(entity, timing_.previous_time), timing_.previous_time);
  }
  const Transform transform = wire::FromProto(description.world_transform());
  if (!patched) {
    entity.trail_.Add(transform, timing_);
  } else if (const Transform& latest = entity.trail_.latest();
             !parameters.placement && transform.scale != latest.scale) {
    entity.trail_.Add({latest.position, latest.rotation, transform.scale}, timing_);
  }
  // Parameters mean nothing with another rig or under another parent.
  const v1::Entity& old = entity.description_;
  if (old.id() != 0 && entity.rig_ == rig && old.parent_id() == description.parent_id() &&
      old.socket() == description.socket()) {
    KeepFormerParameters(entity);
  } else {
    entity.former_.clear();
  }
  entity.description_ = description;
  entity.parameters_ = std::move(parameters);
  entity.rig_ = std::move(rig);
  entity.pose_.reset();
  by_name_[description.name()] = &entity;
  return absl::OkStatus();
}

// Commands run between ticks, so the change dates from the tick before this update's.
void Mirror::KeepFormerParameters(SeenEntity& entity) const {
  auto& former = entity.former_;
  std::erase_if(former, [&](const auto& each) {
    return each.first < timing_.time - timing_.history_seconds;
  });
  if (former.empty() || former.back().first < timing_.previous_time) {
    former.emplace_back(timing_.previous_time, std::move(entity.parameters_));
  }
}

absl::Status Mirror::ApplyMoves(const v1::SessionUpdate& update, News& news) {
  const v1::SessionUpdate::Moved& moved = update.moved();
  const v1::SessionUpdate::Exact& exact = update.exact();
  if (moved.positions_size() != int64_t{3} * moved.ids_size() ||
      moved.rotations_size() != int64_t{4} * moved.ids_size() ||
      exact.values_size() != int64_t{7} * exact.ids_size()) {
    return DataLoss("BAD_UPDATE", "moved or exact has too few or too many numbers for its ids");
  }
  for (int i = 0; i < moved.ids_size(); ++i) {
    ORRERY_ASSIGN_OR_RETURN(SeenEntity* const entity, FindMember(moved.ids(i)));
    const double* const at = moved.positions().data() + 3 * i;
    const float* const turn = moved.rotations().data() + 4 * i;
    Move(*entity, {at[0], at[1], at[2]}, {turn[3], turn[0], turn[1], turn[2]}, news);
  }
  for (int i = 0; i < exact.ids_size(); ++i) {
    ORRERY_ASSIGN_OR_RETURN(SeenEntity* const entity, FindMember(exact.ids(i)));
    const double* const at = exact.values().data() + 7 * i;
    Move(*entity, {at[0], at[1], at[2]}, {at[6], at[3], at[4], at[5]}, news);
  }
  return wire::ReadDeltas(update.deltas(), tracks_, [&](size_t index) {
    Move(*members_[index], tracks_[index].point.Position(), tracks_[index].point.Rotation(), news);
  });
}

void Mirror::Move(SeenEntity& entity, const glm::dvec3& position, const glm::dquat& rotation,
                  News& news) {
  entity.trail_.Add({position, rotation, entity.trail_.latest().scale}, timing_);
  if (callbacks_.on_move) news.moved.push_back(&entity);
}

absl::Status Mirror::ApplyPose(const v1::SessionUpdate::Joints& joints) {
  ORRERY_ASSIGN_OR_RETURN(SeenEntity* const entity, FindMember(joints.id()));
  if (joints.matrices_size() % 16 != 0) {
    return DataLoss("BAD_UPDATE", "the pose of entity %d ends within a matrix", joints.id());
  }
  Pose& pose = entity->pose_.emplace();
  pose.matrices.resize(joints.matrices_size() / 16);
  for (int i = 0; i < joints.matrices_size(); ++i) {
    pose.matrices[i / 16][i / 4 % 4][i % 4] = joints.matrices(i);
  }
  pose.morph_weights.assign(joints.morph_weights().begin(), joints.morph_weights().end());
  return absl::OkStatus();
}

absl::Status Mirror::Leave(const Left& left, News& news) {
  ORRERY_ASSIGN_OR_RETURN(SeenEntity* const entity, FindMember(left.id()));
  const uint32_t index = *entity->member_index_;
  members_[index] = members_.back();
  members_[index]->member_index_ = index;
  members_.pop_back();
  tracks_[index] = tracks_.back();
  tracks_.pop_back();
  Drop(*entity, left.reason(), news);
  return absl::OkStatus();
}

void Mirror::DropNonMembers(Left::Reason reason, News& news) {
  std::vector<std::pair<size_t, EntityId>> by_depth;
  for (const SeenEntity& entity : entities()) {
    if (entity.member_index_) continue;
    size_t depth = 0;
    for (const SeenEntity* up = ParentOf(entity); up && depth < size(); up = ParentOf(*up)) ++depth;
    by_depth.emplace_back(depth, entity.id());
  }
  std::ranges::sort(by_depth, std::greater());
  for (const auto& [depth, id] : by_depth) Drop(*by_id_[id], reason, news);
}

void Mirror::Drop(SeenEntity& entity, Left::Reason reason, News& news) {
  // A newcomer may have taken the name.
  if (Find(entity.name()) == &entity) by_name_.erase(entity.name());
  news.left.emplace_back(std::move(by_id_.extract(entity.id()).mapped()), reason);
}

void Mirror::RunCallbacks(const v1::SessionUpdate& update, const News& news) const {
  if (callbacks_.on_leave) {
    for (const auto& [entity, reason] : news.left) callbacks_.on_leave(*entity, reason);
  }
  CallFor(callbacks_.on_enter, news.entered);
  CallFor(callbacks_.on_change, news.changed);
  CallFor(callbacks_.on_move, news.moved);
  if (!streaming_) return;
  if (callbacks_.on_event) {
    for (const v1::Event& event : update.events()) callbacks_.on_event(event);
  }
  if (!callbacks_.on_update) return;
  if (news.patched.empty()) return callbacks_.on_update(update);
  v1::SessionUpdate expanded = update;
  expanded.clear_patches();
  for (const SeenEntity* entity : news.patched) *expanded.add_changed() = entity->description_;
  callbacks_.on_update(expanded);
}

void Mirror::SetInterpolation(double history_seconds, double ring_seconds) {
  timing_.history_seconds = history_seconds;
  timing_.ring_seconds = ring_seconds;
}

const SeenEntity* Mirror::Find(EntityId id) const {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second.get();
}

const SeenEntity* Mirror::Find(std::string_view name) const {
  const auto found = by_name_.find(ToAbsl(name));
  return found == by_name_.end() ? nullptr : found->second;
}

absl::StatusOr<SeenEntity*> Mirror::FindMember(EntityId id) const {
  const auto found = by_id_.find(id);
  if (found != by_id_.end() && found->second->member_index_) return found->second.get();
  return DataLoss("BAD_UPDATE", "entity %d has not entered", id);
}

}  // namespace orrery::client
