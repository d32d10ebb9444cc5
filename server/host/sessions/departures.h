#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/time/time.h>

#include <cstddef>
#include <optional>
#include <string>

#include "sim/world/commands/command.h"
#include "sim/world/entities/entity_table.h"

namespace orrery::server {

// Where the players that have rules left a world. A token's place counts only the first time that
// it is used, or leaving and joining again would be a way to teleport. A player is remembered until
// its last token expires, so a backend bounds the memory by what it mints.
class Departures {
 public:
  // Whether the player has used this token before, and has left since. It has not if a backend
  // despawned its avatar, so then the token's place counts again.
  bool HasPlace(const std::string& avatar, const std::string& token_id) const;
  // If it has, moves the spawn of its avatar to that place.
  void Restore(const std::string& token_id, Spawn& avatar) const;

  // The avatar of this name is in the world, under this token.
  void NoteArrival(const std::string& avatar, const std::string& token_id, absl::Time expiry,
                   absl::Time now);
  // Its session is ending.
  void NoteDeparture(const EntityTable& entities, Slot avatar, double time);

 private:
  struct Record {
    absl::flat_hash_map<std::string, absl::Time> tokens;  // When each expires.
    std::optional<Transform> place;                       // In the world.
    bool had_parent = false;
  };

  void ForgetExpired(absl::Time now);

  absl::flat_hash_map<std::string, Record> records_;  // By the avatar's name.
  size_t arrivals_before_sweep_ = 0;
};

}  // namespace orrery::server
