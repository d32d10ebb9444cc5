// What the commands that start and end a walk do to an entity. The walking itself is a Navigator's.

#pragma once

#include <absl/status/status.h>

#include "sim/world/commands/command.h"
#include "sim/world/entities/transaction.h"

namespace orrery {

absl::Status StartWalking(Transaction& transaction, Slot slot, const Navigate& command, double now);
absl::Status StartWalking(Transaction& transaction, Slot slot, const Steer& command, double now);

// Takes up a task that is under way, together with the entity's present motions.
absl::Status ResumeWalking(Transaction& transaction, Slot slot, const Agent& agent);

// Leaves the entity where it has got to, and no longer an agent. Call it before anything else moves
// the entity: its route would otherwise be carried through walls.
void StopWalking(Transaction& transaction, Slot slot, double now);

}  // namespace orrery
