#pragma once

#include <span>
#include <string>

#include "proto/rpc/caller.h"
#include "server/host/worlds/worlds.h"

namespace orrery::server {

// Adds the worlds of --demo and --scene, unless they are stored already. `store` may be null, and
// `self` calls this server.
absl::Status LoadInitialWorlds(Worlds& worlds, Store* store, const rpc::Caller& self, bool demo,
                               std::span<const std::string> scenes);

}  // namespace orrery::server
