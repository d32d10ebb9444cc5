// An update's `patches`: for each entity that changed, the edits that turn the description which
// the client holds into the present one. Both directions go by the descriptor of v1::Entity, so a
// new field needs no code here. docs/wire-format.md is the contract.

#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "orrery/v1/entity.pb.h"
#include "proto/wire/compact/bits.h"

namespace orrery::wire {

// The tick of the update that carries a patch. A world time is coded as a number of ticks before
// it.
struct PatchClock {
  double TimeBefore(uint64_t ticks) const { return static_cast<double>(tick - ticks) / tick_hz; }

  uint64_t tick = 0;
  double tick_hz = 1;
};

// One entity's edits. It is the same for every client that holds the same description, so it can be
// made once and copied. It is empty if nothing differs.
using Patch = BitWriter;

// `from` and `to` are serialised v1::Entity messages.
Patch MakePatch(const std::string& from, const std::string& to, const PatchClock& clock);

// Adds a patch that is not empty to an update's `patches`. `index` is the entity's place in the
// client's member list.
void AppendPatch(uint32_t index, const Patch& patch, BitWriter& patches);

// Applies each patch to the description that `find` gives for its index; null means that there is
// no such member. `bytes` may be anything. After an error a description may be partly edited.
absl::Status ReadPatches(std::string_view bytes, const PatchClock& clock,
                         absl::FunctionRef<v1::Entity*(uint64_t index)> find);

}  // namespace orrery::wire
