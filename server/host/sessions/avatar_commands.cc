#include "server/host/sessions/avatar_commands.h"

#include <concepts>

#include "sim/base/error.h"

namespace orrery::server {
namespace {

template <typename Kind>
concept MovesOrAnimates = std::same_as<Kind, SetMotions> || std::same_as<Kind, MoveTo> ||
                          std::same_as<Kind, Animate> || std::same_as<Kind, SetNode>;

// No allowed command changes the hierarchy, so a whole batch can be checked before it runs.
struct AvatarCheck {
  absl::StatusOr<Slot> FindHeld(const EntityKey& key) const {
    const Slot slot = entities.SlotOfKey(key);
    Slot holder = slot;
    while (holder != kNoSlot && entities[holder].id != avatar) holder = entities[holder].parent;
    if (holder != kNoSlot && (!clearance || clearance->Admits(entities, slot))) return slot;
    return PermissionDenied("NOT_YOUR_ENTITY",
                            "entity is neither the session's avatar nor something that it holds");
  }

  // Scale is refused because a huge avatar would be in everyone's view, and because errors about
  // scale can name hidden descendants.
  absl::Status operator()(const SetTransform& command) const {
    ORRERY_ASSIGN_OR_RETURN(const Slot slot, FindHeld(command.entity));
    const auto& scale = command.transform.scale;
    if (!scale || *scale == entities[slot].placement.transform.scale) return absl::OkStatus();
    return PermissionDenied("COMMAND_FORBIDDEN", "a session may not change a scale; leave it out");
  }

  template <typename Item>
  absl::Status operator()(const Bulk<Item>& bulk) const {
    for (const Item& item : bulk.items) ORRERY_RETURN_IF_ERROR((*this)(item));
    return absl::OkStatus();
  }

  template <typename Kind>
  absl::Status operator()([[maybe_unused]] const Kind& command) const {
    if constexpr (MovesOrAnimates<Kind>) {
      return FindHeld(command.entity).status();
    } else {
      return PermissionDenied("COMMAND_FORBIDDEN",
                              "a session may only send setTransform, setTransforms, setMotions, "
                              "moveTo, animate and setNodes");
    }
  }

  const EntityTable& entities;
  EntityId avatar;
  const std::optional<Clearance>& clearance;
};

}  // namespace

absl::Status CheckAvatarCommands(std::span<const Command> commands, const EntityTable& entities,
                                 EntityId avatar, const std::optional<Clearance>& clearance) {
  const AvatarCheck check{entities, avatar, clearance};
  for (size_t i = 0; i < commands.size(); ++i) {
    if (const absl::Status status = std::visit(check, commands[i]); !status.ok()) {
      return Within(absl::StrFormat("commands[%d]", i), status);
    }
  }
  return absl::OkStatus();
}

}  // namespace orrery::server
