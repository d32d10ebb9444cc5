#pragma once

#include <functional>
#include <optional>
#include <string>

#include "server/host/models/model_users.h"
#include "server/host/worlds/world_registry.h"

namespace orrery::server {

// Answers the model library's questions about the entities of every world on this server.
class WorldModelUsers final : public ModelUsers {
 public:
  explicit WorldModelUsers(const WorldRegistry& registry) : registry_(registry) {}

  void FindUser(const std::string& name,
                std::function<void(std::optional<std::string>)> done) override;
  void Preserve(const std::string& name, std::function<void()> done) override;
  void Rebind(ModelRef model, std::function<void()> done) override;

 private:
  const WorldRegistry& registry_;
};

}  // namespace orrery::server
