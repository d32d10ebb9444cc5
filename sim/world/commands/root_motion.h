// A layer whose mode is RootMotion::kMovesEntity plays its clips in place, and its entity covers
// the ground by ordinary motions. So envelopes, prediction and history need to know nothing of it.

#pragma once

#include <vector>

#include "sim/world/entities/transaction.h"

namespace orrery {

// Whether the entity's clips are to move it, at `now` or later.
bool IsMovedByClips(const Entity& entity, double now);

// The entity's motions from `now` on: its spins and oscillations, and the travel of its clips in
// the direction that it faces. Of several layers that move the entity, the highest counts.
std::vector<NewMotion> MotionsWithRootMotion(const Entity& entity, double now);

// For a command that moves the entity in another way. Its clips go on playing in place.
void EndRootMotion(Transaction& transaction, Slot slot);

}  // namespace orrery
