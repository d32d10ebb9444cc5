#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sim/world/world.h"

namespace orrery {
class Contacts;
namespace nav {
class Navigator;
}  // namespace nav
}  // namespace orrery

namespace orrery::server {

class ModelLibrary;
class WorldThreads;
struct HostingOptions;

// A World together with its systems. It runs batches of commands and the phases of a tick, and
// records their metrics.
class Simulation {
 public:
  // `threads` and `models` outlive it. `name` is for the log.
  Simulation(std::string name, const WorldOptions& options, const HostingOptions& hosting,
             WorldThreads& threads, const ModelLibrary& models);
  ~Simulation();

  World& world() { return world_; }
  const World& world() const { return world_; }
  const ModelLibrary& models() const { return models_; }
  nav::Navigator& navigator() { return *navigator_; }

  absl::StatusOr<Applied> Apply(std::span<const Command> commands);
  // Runs the motion phase for `ticks` ticks in one step, and then the contact phase. Returns the
  // entities that systems have changed. A `stepped` tick may take longer, so as to have an outcome
  // that depends on no timing.
  std::vector<EntityId> Advance(uint64_t ticks, bool stepped);

 private:
  const std::string name_;
  const ModelLibrary& models_;
  World world_;
  const std::unique_ptr<nav::Navigator> navigator_;
  const std::unique_ptr<Contacts> contacts_;
  bool contacts_ok_ = true;  // So that a lasting failure is logged once.
};

}  // namespace orrery::server
