#include "server/host/worlds/simulation.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "server/host/models/model_library.h"
#include "server/host/worlds/world_threads.h"
#include "server/log/log.h"
#include "server/metrics/metrics.h"
#include "sim/base/error.h"
#include "sim/collision/contacts.h"
#include "sim/nav/navigator.h"

namespace orrery::server {

Simulation::Simulation(std::string name, const WorldOptions& options, const HostingOptions& hosting,
                       WorldThreads& threads, const ModelLibrary& models)
    : name_(std::move(name)),
      models_(models),
      world_(options, threads.workers()),
      navigator_(std::make_unique<nav::Navigator>(
          world_,
          [&queue = threads.planning(), world = static_cast<const void*>(this)](Task job) {
            queue.SubmitForStream(world, std::move(job));
          },
          hosting.threads)),
      contacts_(std::make_unique<Contacts>(Contacts::Options{hosting.max_contact_pairs})) {}

Simulation::~Simulation() = default;

absl::StatusOr<Applied> Simulation::Apply(std::span<const Command> commands) {
  const Timed timed(Metrics().apply_seconds);
  const auto find_model = [&](std::string_view name) { return models_.Find(name); };
  ORRERY_ASSIGN_OR_RETURN(Applied applied, world_.Apply(commands, find_model));
  Metrics().commands.Increment(static_cast<double>(commands.size()));
  return applied;
}

std::vector<EntityId> Simulation::Advance(uint64_t ticks, bool stepped) {
  using Pacing = nav::Navigator::Pacing;
  const Pacing pacing = stepped ? Pacing::kStepped : Pacing::kRealTime;
  std::vector<EntityId> touched;
  {
    const Timed timed(Metrics().navigation_seconds);
    navigator_->BeforeAdvance(pacing, touched);
  }
  {
    const Timed timed(Metrics().motion_seconds);
    world_.Advance(ticks);
  }
  {
    const Timed timed(Metrics().navigation_seconds);
    navigator_->AfterAdvance(pacing, touched);
    std::ranges::copy(world_.UpdateGaits(), std::back_inserter(touched));
  }
  const Timed timed(Metrics().contact_seconds);
  const absl::Status status = contacts_->Update(world_);
  if (std::exchange(contacts_ok_, status.ok()) && !status.ok()) {
    LogWarning("world %s: %s", Quoted(name_), status.message());
  }
  return touched;
}

}  // namespace orrery::server
