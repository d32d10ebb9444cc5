#include "server/host/worlds/host_factory.h"

#include <cmath>

#include "sim/base/error.h"
#include "sim/base/names.h"
#include "sim/base/number_text.h"
#include "sim/math/ranges.h"

namespace orrery::server {

absl::Status HostFactory::Validate(const NewWorld& world) const {
  const double tick_hz = world.options.tick_hz;
  const OctreeOptions& octree = world.options.octree;
  ORRERY_RETURN_IF_ERROR(CheckUrlSafeName("name", world.name));
  if (tick_hz > options_.max_tick_hz) {
    return InvalidArgument("TICK_RATE_TOO_HIGH", "tickHz is %s, over %s; raise --max-tick-hz",
                           NumberText(tick_hz), NumberText(options_.max_tick_hz));
  }
  ORRERY_RETURN_IF_ERROR(CheckRange("tickHz", tick_hz, 0.01, options_.max_tick_hz));
  ORRERY_RETURN_IF_ERROR(CheckRange("octree.leafSize", octree.leaf_size, 1));
  ORRERY_RETURN_IF_ERROR(
      CheckRange("octree.maxDepth", octree.max_depth, 0, OctreeOptions::kDeepest));
  ORRERY_RETURN_IF_ERROR(
      CheckRange("tick", static_cast<double>(world.tick), 0, std::floor(kMaxMagnitude * tick_hz)));
  ORRERY_RETURN_IF_ERROR(Within("navigation", world.options.navigation.Validate()));
  ORRERY_RETURN_IF_ERROR(options_.history.Check(world.history_seconds.value_or(0)));
  return world.clock.Validate();
}

std::shared_ptr<WorldHost> HostFactory::Create(const NewWorld& world) const {
  std::shared_ptr<WorldHost> host = CreateBlank(world.name, world.options);
  host->StartAt(world.tick);
  const ClockPatch clock{world.clock.paused.value_or(false), world.clock.pace};
  host->Post([&host = *host, clock, history_seconds = world.history_seconds] {
    host.SetHistorySeconds(history_seconds);
    host.SetClock(clock);
  });
  return host;
}

std::shared_ptr<WorldHost> HostFactory::CreateBlank(const std::string& name,
                                                    WorldOptions options) const {
  options.limits = options_.limits;
  return std::make_shared<WorldHost>(
      name, std::make_unique<Simulation>(name, options, options_, threads_, models_),
      threads_.MakeStrand(), options_.history);
}

}  // namespace orrery::server
