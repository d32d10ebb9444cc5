#include "server/host/reads/summaries.h"

#include <absl/time/clock.h>

#include <utility>
#include <vector>

#include "proto/wire/world/lighting.h"
#include "proto/wire/world/navigation.h"
#include "server/host/common/utc.h"

namespace orrery::server {
namespace {

// A player is not told the entity counts or the sizes, because they include what it may not see.
void DescribeWorldFor(const Grant& grant, WorldSummary summary, v1::World* out) {
  if (grant.is_player()) {
    summary.entity_count = summary.moving_count = 0;
    summary.history_bytes = summary.stored_history_bytes = 0;
  }
  DescribeWorld(summary, out);
}

}  // namespace

void DescribeWorld(const WorldSummary& summary, v1::World* out) {
  out->set_name(summary.name);
  out->set_tick(summary.tick);
  out->set_time(summary.time);
  out->set_entity_count(summary.entity_count);
  out->set_moving_count(summary.moving_count);
  out->set_tick_hz(summary.options.tick_hz);
  out->set_paused(summary.paused);
  out->set_pace(summary.pace);
  out->set_skipped_ticks(summary.skipped_ticks);
  out->set_revision(summary.revision);
  out->set_incarnation(summary.incarnation);
  out->set_markers(summary.options.markers == MarkerScope::kWatched ? v1::MARKERS_WATCHED
                                                                    : v1::MARKERS_ALL);
  if (summary.options.navigation != NavigationSettings()) {
    wire::ToProto(summary.options.navigation, out->mutable_navigation());
  }
  out->mutable_octree()->set_leaf_size(summary.options.octree.leaf_size);
  out->mutable_octree()->set_max_depth(summary.options.octree.max_depth);
  wire::ToProto(summary.lighting, out->mutable_lighting());
  if (summary.history_seconds > 0) {
    out->set_history_seconds(summary.history_seconds);
    v1::HistoryRange& range = *out->mutable_history();
    range.set_oldest_time(summary.oldest.time);
    range.set_oldest_revision(summary.oldest.revision);
    range.set_bytes(summary.history_bytes);
    range.set_stored_bytes(summary.stored_history_bytes);
  }
  out->set_stored(summary.stored);
  out->set_load_error(summary.load_error);
}

void GetWorld(Worlds& worlds, const Grant& grant, const v1::GetWorldRequest& request,
              v1::World* response, WorldHost::Done done) {
  worlds.Visit(request.name(), [&grant, response, done = std::move(done)](
                                   const absl::StatusOr<WorldHost*>& host) mutable {
    if (host.ok()) DescribeWorldFor(grant, (*host)->Summary(), response);
    done(host.status());
  });
}

void GetClock(Worlds& worlds, const v1::GetClockRequest& request, v1::Clock* response,
              WorldHost::Done done) {
  worlds.Visit(request.world(),
               [response, done = std::move(done)](const absl::StatusOr<WorldHost*>& host) mutable {
                 if (!host.ok()) return done(host.status());
                 const ClockMap& map = (*host)->clock_map();
                 const absl::Time now = absl::FromUnixMicros(absl::ToUnixMicros(absl::Now()));
                 response->set_utc(UtcText(now));
                 response->set_time(map.TimeAt(now).value_or((*host)->world().time()));
                 for (const ClockSegment& segment : map.segments()) {
                   v1::Clock::Segment& out = *response->add_segments();
                   out.set_utc(UtcText(segment.utc));
                   out.set_time(segment.time);
                   out.set_pace(segment.pace);
                   out.set_down(segment.down);
                 }
                 done(absl::OkStatus());
               });
}

void ListWorlds(const Worlds& worlds, const Grant& grant, size_t page_size,
                const v1::ListWorldsRequest& request, v1::ListWorldsResponse* response) {
  std::vector<WorldSummary> summaries = worlds.List(
      request.page_token(), grant.world.empty() ? page_size + 1 : worlds.options().max_worlds);
  std::erase_if(summaries, [&](const WorldSummary& world) { return !grant.Covers(world.name); });
  if (summaries.size() > page_size) {
    summaries.pop_back();
    response->set_next_page_token(summaries.back().name);
  }
  for (const WorldSummary& summary : summaries) {
    DescribeWorldFor(grant, summary, response->add_worlds());
  }
}

}  // namespace orrery::server
