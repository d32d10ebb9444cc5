#include "server/host/replication/move_writer.h"

#include <optional>
#include <string_view>

namespace orrery::server {
namespace {

constexpr size_t kPlainMoveBytes = 44;
constexpr size_t kExactMoveBytes = 60;

}  // namespace

bool MoveWriter::HasMoved(uint32_t index) const {
  const Interest::Member& member = context_.interest.members()[index];
  const MemberState& state = context_.members[index];
  if (state.evaluated) return false;
  if (context_.has_private) {
    const auto& transforms = context_.members.private_transforms();
    const auto sent = transforms.find(member.id);
    const bool was_private = sent != transforms.end();
    if (was_private != context_.observer.IsPrivatelyPlaced(member.slot)) return true;
    if (was_private) return sent->second != context_.observer.TransformOf(member.slot);
  }
  const Row row = context_.members.rows()[index];
  if (!state.rounded) return context_.cache.MovedAt(row) > state.moved_revision;
  return context_.cache.AtRow(row).steps != state.steps || !MayRound(member.slot);
}

size_t MoveWriter::BytesOf(uint32_t index) const {
  const Slot slot = context_.interest.members()[index].slot;
  if (!MayRound(slot)) return plain_ ? kPlainMoveBytes : kExactMoveBytes;
  const MemberState& state = context_.members[index];
  const SharedUpdateCache::Entry& entry = context_.cache[slot];
  wire::Track track = state.track;
  const size_t bits =
      CanShareStep(state, entry) ? entry.code.length : wire::Step(track, entry.track.point).length;
  return bits / 8 + 1;
}

void MoveWriter::Write(uint32_t index) {
  const Interest::Member& member = context_.interest.members()[index];
  MemberState& state = context_.members[index];
  const Transform* const own = NotePrivateTransform(member);
  state.moved_revision = context_.world.revision();
  state.rounded = MayRound(member.slot);
  if (state.rounded && own == nullptr) {
    return WriteSharedDelta(index, context_.cache[member.slot], state);
  }
  const Transform transform =
      own != nullptr ? *own : context_.observer.SharedTransformOf(member.slot);
  if (const auto point = state.rounded ? wire::ToGrid(transform) : std::nullopt) {
    deltas_.Write(index, state.track, *point);
    state.in_step = false;
    return;
  }
  state.rounded = false;
  plain_ ? WritePlain(member.id, transform) : WriteExact(member.id, transform);
}

void MoveWriter::NoteExact(uint32_t index) {
  MemberState& state = context_.members[index];
  state.moved_revision = context_.world.revision();
  state.rounded = false;
  NotePrivateTransform(context_.interest.members()[index]);
}

void MoveWriter::NoteUnknown(uint32_t index) {
  MemberState& state = context_.members[index];
  state.moved_revision = 0;
  state.rounded = false;
  context_.members.private_transforms().erase(context_.interest.members()[index].id);
}

void MoveWriter::Finish() {
  const std::string_view bytes = deltas_.bytes();
  if (!bytes.empty()) context_.update.set_deltas(bytes.data(), bytes.size());
}

bool MoveWriter::MayRound(Slot slot) const {
  if (plain_ || context_.cache[slot].off_grid) return false;
  return !context_.options.predicted() || !context_.cache.HasEvaluatedChild(slot);
}

const Transform* MoveWriter::NotePrivateTransform(const Interest::Member& member) {
  if (!context_.has_private) return nullptr;
  auto& transforms = context_.members.private_transforms();
  if (context_.observer.IsPrivatelyPlaced(member.slot)) {
    return &(transforms[member.id] = context_.observer.TransformOf(member.slot));
  }
  transforms.erase(member.id);
  return nullptr;
}

void MoveWriter::WritePlain(EntityId id, const Transform& transform) {
  const glm::dvec3& at = transform.position;
  const glm::dquat& turn = transform.rotation;
  v1::SessionUpdate::Moved& moved = *context_.update.mutable_moved();
  moved.add_ids(id);
  for (const double value : {at.x, at.y, at.z}) moved.add_positions(value);
  for (const double value : {turn.x, turn.y, turn.z, turn.w}) {
    moved.add_rotations(static_cast<float>(value));
  }
}

void MoveWriter::WriteExact(EntityId id, const Transform& transform) {
  const glm::dvec3& at = transform.position;
  const glm::dquat& turn = transform.rotation;
  v1::SessionUpdate::Exact& exact = *context_.update.mutable_exact();
  exact.add_ids(id);
  for (const double value : {at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w}) {
    exact.add_values(value);
  }
}

}  // namespace orrery::server
