#include "server/host/sessions/departures.h"

#include "sim/world/entities/hierarchy.h"

namespace orrery::server {
namespace {

constexpr size_t kArrivalsBetweenSweeps = 256;

}  // namespace

bool Departures::HasPlace(const std::string& avatar, const std::string& token_id) const {
  const auto found = records_.find(avatar);
  return found != records_.end() && found->second.place && found->second.tokens.contains(token_id);
}

void Departures::Restore(const std::string& token_id, Spawn& avatar) const {
  if (!HasPlace(avatar.name, token_id)) return;
  const Record& record = records_.at(avatar.name);
  // A passenger whose token seats it goes back to its seat.
  if (record.had_parent && !avatar.parent.value_or("").empty()) return;
  avatar.transform.position = record.place->position;
  avatar.transform.rotation = record.place->rotation;
  avatar.parent.reset();
  avatar.socket.clear();
  avatar.motions.reset();
  avatar.glide.reset();
  avatar.agent.reset();
}

void Departures::NoteArrival(const std::string& avatar, const std::string& token_id,
                             absl::Time expiry, absl::Time now) {
  if (arrivals_before_sweep_ == 0) ForgetExpired(now);
  --arrivals_before_sweep_;
  Record& record = records_[avatar];
  record.tokens[token_id] = expiry;
  record.place.reset();
}

void Departures::NoteDeparture(const EntityTable& entities, Slot avatar, double time) {
  const auto found = records_.find(entities[avatar].name);
  if (found == records_.end()) return;
  found->second.place = WorldTransformAt(entities, avatar, time);
  found->second.had_parent = entities[avatar].parent != kNoSlot;
}

void Departures::ForgetExpired(absl::Time now) {
  for (auto& [name, record] : records_) {
    absl::erase_if(record.tokens, [&](const auto& token) { return token.second <= now; });
  }
  absl::erase_if(records_, [](const auto& entry) { return entry.second.tokens.empty(); });
  arrivals_before_sweep_ = records_.size() + kArrivalsBetweenSweeps;
}

}  // namespace orrery::server
