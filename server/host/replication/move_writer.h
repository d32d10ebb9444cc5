#pragma once

#include <cstddef>
#include <cstdint>

#include "proto/wire/compact/deltas.h"
#include "server/host/replication/update_context.h"

namespace orrery::server {

// Writes an update's new transforms, as `moved`, `exact` or `deltas` according to the encoding.
// Members are given by their indices, and have to be written in the order of those.
class MoveWriter {
 public:
  // No move takes more.
  static constexpr size_t kMaxBytes = 64;

  // `deltas` is empty.
  MoveWriter(const UpdateContext& context, wire::DeltaWriter& deltas)
      : context_(context), deltas_(deltas) {}

  // Whether the client's transform is out of date.
  bool HasMoved(uint32_t index) const;
  // About how many bytes Write would take.
  size_t BytesOf(uint32_t index) const;
  void Write(uint32_t index);

  // Write, for a member that is known to be rounded and to have no private transform.
  [[gnu::always_inline]] void WriteSharedDelta(uint32_t index,
                                               const SharedUpdateCache::Entry& entry,
                                               MemberState& state) {
    if (CanShareStep(state, entry)) {
      deltas_.Write(index, entry.code);
      state.track = entry.track;
    } else {
      // A track depends on its last three points, so three steps in a row make it the cache's
      // again.
      deltas_.Write(index, state.track, entry.track.point);
      state.in_step = state.track == entry.track;
    }
    state.steps = entry.steps;
  }

  // Records that a whole description has given the client the exact transform.
  void NoteExact(uint32_t index);
  // Records that the client has no transform from the server, so that the next move is sent.
  void NoteUnknown(uint32_t index);

  void Finish();

 private:
  // Whether the cache's code takes the client's track to the entity's present point.
  static bool CanShareStep(const MemberState& state, const SharedUpdateCache::Entry& entry) {
    return state.in_step && state.steps + 1 == entry.steps && entry.code.fits();
  }

  bool MayRound(Slot slot) const;
  // Records and returns the entity's transform for this client alone, or null if it has none.
  const Transform* NotePrivateTransform(const Interest::Member& member);
  void WritePlain(EntityId id, const Transform& transform);
  void WriteExact(EntityId id, const Transform& transform);

  const UpdateContext& context_;
  wire::DeltaWriter& deltas_;
  const bool plain_ = context_.options.encoding == v1::ENCODING_PLAIN;
};

}  // namespace orrery::server
