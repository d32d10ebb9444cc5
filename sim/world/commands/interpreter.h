#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <string>
#include <string_view>

#include "sim/world/commands/command.h"
#include "sim/world/entities/limits.h"
#include "sim/world/entities/transaction.h"

namespace orrery {

// As the API spells it in JSON, such as "setTransform".
std::string_view NameOf(const Command& command);

absl::Status CheckBatchSize(size_t commands, const WorldLimits& limits);

// What each command means. It stops at the first error, and the caller rolls the transaction back.
class Interpreter {
 public:
  Interpreter(Transaction& transaction, ModelLookup find_model, const WorldLimits& limits,
              double now)
      : transaction_(transaction), find_model_(find_model), limits_(limits), now_(now) {}

  absl::StatusOr<Applied> RunAll(std::span<const Command> commands);

 private:
  absl::Status Run(const Spawn& spawn);
  absl::Status Run(const Scatter& scatter);
  absl::Status Run(const Despawn& despawn);
  absl::Status Run(const DespawnTagged& despawn);
  absl::Status Run(const SetTransform& command);
  absl::Status Run(const SetMotions& command);
  absl::Status Run(const MoveTo& command);
  absl::Status Run(const Navigate& command);
  absl::Status Run(const Steer& command);
  absl::Status Run(const SetParent& command);
  absl::Status Run(const Animate& command);
  absl::Status Run(const SetNode& command);
  absl::Status Run(const Update& update);
  absl::Status Run(const SetLighting& command);
  absl::Status Run(const RaiseMessage& command);
  template <typename Item>
  absl::Status Run(const Bulk<Item>& bulk);

  absl::StatusOr<Slot> SpawnOne(const Spawn& spawn);
  absl::Status Fill(Slot slot, const Spawn& spawn);
  absl::Status Describe(Slot slot, const std::optional<std::string>& model,
                        const TraitsPatch& traits);
  absl::Status EditController(Slot slot, const ControllerEdit& edit);
  absl::Status MoveByClips(Slot slot);

  absl::StatusOr<ModelRef> FindModel(const std::string& name);
  absl::Status CheckRoomFor(size_t count) const;
  absl::Status CheckSizes(std::span<const NewMotion> motions) const;

  const EntityTable& entities() const { return transaction_.entities(); }

  Transaction& transaction_;
  ModelLookup find_model_;
  const WorldLimits& limits_;
  double now_;
  absl::flat_hash_map<std::string, ModelRef> models_;  // A batch sees one revision of each.
  Slot next_slot_ = 0;                                 // After that of the last SetTransform.
  Applied applied_;
};

}  // namespace orrery
