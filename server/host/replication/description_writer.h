#pragma once

#include <cstddef>
#include <cstdint>

#include "proto/wire/compact/bits.h"
#include "server/host/replication/update_context.h"

namespace orrery::server {

// Writes what an update says of entities besides their moves: `entered`, `changed`, `patches` and
// `poses`. Members are given by their indices, and each Write returns about how many bytes it took.
class DescriptionWriter {
 public:
  // `patches` is empty.
  DescriptionWriter(const UpdateContext& context, wire::BitWriter& patches)
      : context_(context), patches_(patches) {}

  // Whether the client's description is out of date.
  bool HasChanged(uint32_t index) const;
  // Whether the client is to evaluate the entity's transform.
  bool ShouldEvaluate(Slot slot) const {
    return context_.options.predicted() && context_.cache[slot].evaluated;
  }
  bool HasNewPose(const MemberState& state) const {
    return !state.pose_is_final && state.time < context_.now;
  }

  // These two also write the pose, if the client wants poses. `field` is `entered` or `changed`.
  size_t WriteWhole(int field, uint32_t index);
  size_t WritePatch(uint32_t index);
  size_t WritePose(uint32_t index);

  void Finish();

 private:
  // A number that changes whenever the shared description does.
  uint64_t VersionOf(Slot slot, bool evaluated) const;
  MemberState& NoteDescribed(uint32_t index);
  DescriptionForm FormOf(Slot slot, const MemberState& state) const;
  // The controller with the targets that this client is to get, or null if they are the real ones.
  const Controller* Disclose(Slot slot);
  Baseline PresentBaseline(Slot slot, const MemberState& state, const Controller* disclosed) const;
  size_t WritePoseIfWanted(uint32_t index);

  const UpdateContext& context_;
  wire::BitWriter& patches_;
};

}  // namespace orrery::server
