#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/status/status.h>

#include <memory>
#include <string>

#include "client/cpp/mirror/mirror.h"
#include "client/cpp/replica/connection.h"

namespace orrery::client {

// The rigs of the models in a Replica's view. Only the thread that reads the stream uses it.
class RigCache {
 public:
  explicit RigCache(SessionConnection& connection) : connection_(connection) {}

  // Downloads the rigs that `mirror` will need in order to apply `update`.
  absl::Status Fetch(const v1::SessionUpdate& update, const Mirror& mirror);
  // Null if it has not been downloaded.
  std::shared_ptr<const Rig> Find(const std::string& hash) const;

 private:
  absl::Status Fetch(const v1::Entity& entity);

  SessionConnection& connection_;
  // By the model's hash. Null marks a download that failed for the present update.
  absl::flat_hash_map<std::string, std::shared_ptr<const Rig>> rigs_;
};

}  // namespace orrery::client
