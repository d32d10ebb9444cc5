#include "server/host/writes/world_requests.h"

#include <optional>
#include <utility>

#include "proto/wire/world/command.h"
#include "proto/wire/world/navigation.h"
#include "server/host/reads/summaries.h"
#include "server/host/worlds/journal.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

template <typename Request>
ClockPatch ClockPatchOf(const Request& request) {
  ClockPatch patch;
  if (request.has_paused()) patch.paused = request.paused();
  if (request.has_pace()) patch.pace = request.pace();
  return patch;
}

template <typename Request>
std::optional<double> HistorySecondsOf(const Request& request) {
  return request.has_history_seconds() ? std::optional(request.history_seconds()) : std::nullopt;
}

// Answers with the world as it is now, once that state is durable.
void DescribeWhenDurable(WorldHost& host, v1::World* response, WorldHost::Done done) {
  DescribeWorld(host.Summary(), response);
  host.journal().WhenDurable(std::move(done));
}

}  // namespace

absl::StatusOr<NewWorld> NewWorldOf(const v1::CreateWorldRequest& request,
                                    const HostingOptions& options) {
  NewWorld world{.name = request.name(),
                 .options = {.octree = options.octree},
                 .clock = ClockPatchOf(request),
                 .tick = request.tick(),
                 .history_seconds = HistorySecondsOf(request)};
  if (request.has_tick_hz()) world.options.tick_hz = request.tick_hz();
  OctreeOptions& octree = world.options.octree;
  if (request.octree().has_leaf_size()) octree.leaf_size = request.octree().leaf_size();
  if (request.octree().has_max_depth()) octree.max_depth = request.octree().max_depth();
  if (!v1::Markers_IsValid(request.markers())) {
    return InvalidArgument("INVALID_ENUM", "markers is %d; give MARKERS_ALL or MARKERS_WATCHED",
                           request.markers());
  }
  if (request.markers() == v1::MARKERS_WATCHED) world.options.markers = MarkerScope::kWatched;
  world.options.navigation = wire::FromProto(request.navigation());
  ORRERY_ASSIGN_OR_RETURN(world.if_exists, wire::FromProto(request.if_exists()));
  return world;
}

void CreateWorld(Worlds& worlds, const NewWorld& world, v1::World* response, WorldHost::Done done) {
  if (const absl::Status status = worlds.Create(world); !status.ok()) return done(status);
  worlds.Visit(world.name,
               [response, done = std::move(done)](const absl::StatusOr<WorldHost*>& host) mutable {
                 if (!host.ok()) return done(host.status());
                 DescribeWhenDurable(**host, response, std::move(done));
               });
}

void SetClock(Worlds& worlds, const v1::SetClockRequest& request, v1::World* response,
              WorldHost::Done done) {
  auto set = [patch = ClockPatchOf(request), history_seconds = HistorySecondsOf(request), response,
              done = std::move(done)](const absl::StatusOr<WorldHost*>& found) mutable {
    if (!found.ok()) return done(found.status());
    WorldHost& host = **found;
    absl::Status status = patch.Validate();
    status.Update(host.history().limits().Check(history_seconds.value_or(0)));
    status.Update(host.journal().writable());
    if (!status.ok()) return done(status);
    host.SetHistorySeconds(history_seconds);
    host.SetClock(patch);
    DescribeWhenDurable(host, response, std::move(done));
  };
  worlds.Visit(request.world(), std::move(set));
}

void Step(Worlds& worlds, const v1::StepRequest& request, v1::World* response, Requester requester,
          WorldHost::Done done) {
  const uint64_t ticks = request.has_ticks() ? request.ticks() : 1;
  if (const uint64_t most = worlds.options().max_step_ticks; ticks > most) {
    return done(InvalidArgument("STEP_TOO_LONG", "ticks is %d, over %d; raise --max-step-ticks",
                                ticks, most));
  }
  auto step = [ticks, response, requester = std::move(requester),
               done = std::move(done)](const absl::StatusOr<WorldHost*>& found) mutable {
    if (!found.ok()) return done(found.status());
    WorldHost& host = **found;
    if (const absl::Status status = host.journal().writable(); !status.ok()) return done(status);
    auto answer = [&host, response, done = std::move(done)](const absl::Status& status) mutable {
      if (!status.ok()) return done(status);
      DescribeWhenDurable(host, response, std::move(done));
    };
    host.Step(ticks, std::move(answer), std::move(requester));
  };
  worlds.Visit(request.world(), std::move(step));
}

}  // namespace orrery::server
