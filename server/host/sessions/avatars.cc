#include "server/host/sessions/avatars.h"

#include <absl/time/clock.h>

#include <utility>
#include <variant>

#include "server/host/sessions/avatar_commands.h"
#include "server/host/sessions/avatar_limits.h"
#include "server/host/sessions/subscribe_request.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

GroundWalk GroundOf(WorldHost& host) {
  if (!host.HasGround()) return nullptr;
  return [&host](const glm::dvec3& from, const glm::dvec3& to) { return host.Walk(from, to); };
}

}  // namespace

absl::StatusOr<EntityId> Avatars::Create(const v1::Spawn& message, const std::string& name,
                                         const std::optional<Player>& player) {
  ORRERY_ASSIGN_OR_RETURN(Command spawn, AvatarSpawnOf(message, name));
  const PlayerRules* const rules = player ? player->rules.get() : nullptr;
  if (rules != nullptr) departures_.Restore(rules->token_id(), std::get<Spawn>(spawn));
  // A backend's avatar is not held to the limits of a player's own.
  if (player && (rules == nullptr || !rules->has_avatar())) {
    ORRERY_RETURN_IF_ERROR(CheckNewAvatar(std::get<Spawn>(spawn), player->avatar_model,
                                          host_.world().time(), options_));
  }
  ORRERY_ASSIGN_OR_RETURN(const Receipt receipt, host_.Apply({&spawn, 1}));
  return receipt.spawned.front();
}

void Avatars::SetRules(SessionRecord& record, std::shared_ptr<const PlayerRules> rules) {
  record.rules = std::move(rules);
  if (!record.rules) return record.limiter.reset();
  const Session::Identity& identity = record.session.identity();
  const World& world = host_.world();
  const Slot avatar = world.entities().SlotOf(identity.avatar_id);
  const bool returns = departures_.HasPlace(identity.avatar, record.rules->token_id());
  if (avatar != kNoSlot) {
    departures_.NoteArrival(identity.avatar, record.rules->token_id(), record.rules->expiry(),
                            absl::Now());
  }
  const double max_speed = record.rules->max_speed();
  if (record.limiter && record.limiter->max_speed() == max_speed) return;

  const bool resumed = record.streams > 0;
  const bool slower = !record.limiter || max_speed < record.limiter->max_speed();
  if (resumed && slower && avatar != kNoSlot && world.entity(avatar).parent == kNoSlot) {
    ApplyOwn(SetMotions{.entity = identity.avatar_id, .halts = true});
  }
  // Joining again must not refill the travel that a player has spent.
  record.limiter.emplace(world, identity.avatar_id, max_speed,
                         resumed || returns ? 0 : kMaxSavedSeconds);
}

absl::StatusOr<Receipt> Avatars::Apply(SessionRecord& record, std::span<const Command> commands) {
  const World& world = host_.world();
  if (record.rules) ORRERY_RETURN_IF_ERROR(record.rules->CheckCommands(commands));
  ORRERY_RETURN_IF_ERROR(CheckAvatarCommands(commands, world, record.session));

  LimitedBatch batch;
  if (record.limiter) {
    record.limiter->SaveUp(world);
    ORRERY_ASSIGN_OR_RETURN(batch, record.limiter->Limit(world, commands, GroundOf(host_)));
  } else {
    batch.commands.assign(commands.begin(), commands.end());
  }
  const size_t messages = AddSender(batch.commands, record.session.identity().avatar);
  if (record.session.clearance()) {
    ORRERY_RETURN_IF_ERROR(CheckAvatarLimits(batch.commands, world, options_));
    ORRERY_RETURN_IF_ERROR(CountMessages(record, messages));
  }
  ORRERY_ASSIGN_OR_RETURN(Receipt receipt, host_.Apply(batch.commands));
  if (record.limiter) record.limiter->Commit(world, batch);
  receipt.cuts = std::move(batch.cuts);
  return receipt;
}

absl::Status Avatars::CountMessages(const SessionRecord& record, size_t count) {
  if (count == 0 || message_rates_.Admit(record.session.identity().avatar, count)) {
    return absl::OkStatus();
  }
  return ResourceExhausted(
      "RATE_LIMITED",
      "this player has sent over %g messages a second; slow down, or raise --max-message-rate",
      options_.max_message_rate);
}

void Avatars::StopSteering(const SessionRecord& record) {
  const EntityId avatar = record.session.identity().avatar_id;
  const Slot slot = host_.world().entities().SlotOf(avatar);
  if (slot == kNoSlot || host_.world().entity(slot).agent->task != Agent::Task::kSteer) return;
  ApplyOwn(Steer{avatar});
}

void Avatars::Remove(const SessionRecord& record) {
  const World& world = host_.world();
  const EntityId avatar = record.session.identity().avatar_id;
  const Slot slot = world.entities().SlotOf(avatar);
  if (slot == kNoSlot) return;
  departures_.NoteDeparture(world.entities(), slot, world.time());
  ApplyOwn(Despawn{.entity = avatar, .spares_avatars = true});
}

// The server's own commands fail only in a world that has closed.
void Avatars::ApplyOwn(const Command& command) { host_.Apply({&command, 1}).IgnoreError(); }

}  // namespace orrery::server
