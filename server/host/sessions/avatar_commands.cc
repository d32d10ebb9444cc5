#include "server/host/sessions/avatar_commands.h"

#include <absl/strings/str_join.h>

#include <concepts>
#include <optional>
#include <variant>

#include "sim/base/error.h"

namespace orrery::server {
namespace {

template <typename Kind>
concept MovesOrAnimates = std::same_as<Kind, SetMotions> || std::same_as<Kind, MoveTo> ||
                          std::same_as<Kind, Steer> || std::same_as<Kind, SetNode>;

// No allowed command changes the hierarchy, so a whole batch can be checked before it runs.
struct AvatarCheck {
  absl::StatusOr<Slot> FindHeld(const EntityKey& key) const {
    const Slot slot = entities.SlotOfKey(key);
    Slot holder = slot;
    while (holder != kNoSlot && entities[holder].id != avatar) holder = entities[holder].parent;
    if (holder != kNoSlot && (!clearance || clearance->Admits(entities, slot))) return slot;
    if (avatar != 0 && entities.SlotOf(avatar) == kNoSlot) {
      return PermissionDenied(
          "NOT_YOUR_ENTITY",
          "the session's avatar has been despawned; subscribe again for another");
    }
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

  absl::Status operator()(const Navigate& command) const {
    ORRERY_RETURN_IF_ERROR(FindHeld(command.entity).status());
    if (command.follow.empty()) return absl::OkStatus();
    if (!seen) seen.emplace(session.Observe(world));
    return Within("follow", seen->Find(command.follow).status());
  }

  absl::Status operator()(const Animate& command) const {
    ORRERY_RETURN_IF_ERROR(FindHeld(command.entity).status());
    for (const ControllerEdit& edit : command.edits) {
      const ConstraintTarget* const target = TargetOf(edit);
      if (target == nullptr || target->entity.empty()) continue;
      if (!seen) seen.emplace(session.Observe(world));
      ORRERY_RETURN_IF_ERROR(Within("target.entity", seen->Find(target->entity).status()));
    }
    return absl::OkStatus();
  }

  absl::Status operator()(const RaiseMessage& command) const {
    if (!command.message.to.empty() || !command.message.audience.empty()) {
      return PermissionDenied("COMMAND_FORBIDDEN",
                              "a session's message goes to the backend; leave out to and audience");
    }
    return FindHeld(command.entity.empty() ? EntityKey(avatar) : command.entity).status();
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
      return PermissionDenied("COMMAND_FORBIDDEN", "a session may only send %s",
                              SessionCommandsText());
    }
  }

  const World& world;
  Session& session;
  const EntityTable& entities = world.entities();
  const EntityId avatar = session.identity().avatar_id;
  const std::optional<Clearance>& clearance = session.clearance();
  mutable std::optional<Observer> seen;  // It costs a survey, so it is made only when needed.
};

}  // namespace

std::string SessionCommandsText() {
  return absl::StrJoin(kSessionCommands, ", ",
                       [](std::string* text, std::string_view name) { text->append(name); });
}

absl::Status CheckAvatarCommands(std::span<const Command> commands, const World& world,
                                 Session& session) {
  const AvatarCheck check{world, session};
  for (size_t i = 0; i < commands.size(); ++i) {
    if (const absl::Status status = std::visit(check, commands[i]); !status.ok()) {
      return Within(absl::StrFormat("commands[%d]", i), status);
    }
  }
  return absl::OkStatus();
}

size_t AddSender(std::span<Command> commands, const std::string& avatar) {
  size_t count = 0;
  for (Command& command : commands) {
    auto* const raise = std::get_if<RaiseMessage>(&command);
    if (raise == nullptr) continue;
    raise->message.sender = avatar;
    if (raise->entity.empty()) raise->entity = avatar;
    ++count;
  }
  return count;
}

}  // namespace orrery::server
