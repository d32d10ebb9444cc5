#include "sim/history/past_events.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <cmath>
#include <optional>

namespace orrery {
namespace {

// The first tick whose time is not before `due`.
uint64_t FirstTickFrom(double due, double tick_hz) {
  const auto tick = static_cast<uint64_t>(std::llround(std::max(due, 0.0) * tick_hz));
  return static_cast<double>(tick) / tick_hz < due ? tick + 1 : tick;
}

// Each event gets the tick and the time that it had in a world which skipped no tick.
void AppendEventsOf(const Entity& entity, EventSpan span, double tick_hz,
                    std::vector<KeptEvent>& out) {
  if (!entity.model || span.to <= span.from) return;
  span.max_markers =
      kMaxMarkersPerSpan * static_cast<int64_t>(std::ceil((span.to - span.from) * tick_hz));
  CollectEvents(entity.model->rig(), entity.controller, span, [&](const AnimationEvent& raised) {
    const uint64_t tick = FirstTickFrom(raised.due, tick_hz);
    Event event = Event::Of(entity, raised);
    event.time = std::min(event.time, static_cast<double>(tick) / tick_hz);
    out.emplace_back().Assign(event, tick);
  });
}

}  // namespace

void AppendPastAnimationEvents(const History& history, double from, double to, EntityId id,
                               bool markers, std::vector<KeptEvent>& out) {
  const auto time_of = [&](uint64_t revision) {
    const absl::StatusOr<Moment> moment = history.AtRevision(revision);
    return moment.ok() ? moment->time : kNever;
  };
  const uint64_t first = history.FirstRevisionOf(id);
  from = std::max({from, history.oldest().time, time_of(first)});
  to = std::min(to, history.present().time);
  // Of the controllers that an entity has in one tick, only the last lasts into the next.
  while (from < to) {
    const uint64_t revision = history.AtTime(from)->revision;
    const std::optional<PastEntity> past = history.EntityAt(id, revision);
    if (!past) return;
    const double end = std::min(to, time_of(history.NextControllerChange(id, revision)));
    AppendEventsOf(past->member.entity, {.from = from, .to = end, .markers = markers},
                   history.world().options().tick_hz, out);
    from = end;
  }
}

std::vector<KeptEvent> PastEvents(const History& history, double from, double to,
                                  std::span<const EntityId> ids) {
  std::vector<KeptEvent> events;
  for (const EntityId id : ids) {
    AppendPastAnimationEvents(history, from, to, id, /*markers=*/true, events);
  }
  const absl::flat_hash_set<EntityId> wanted(ids.begin(), ids.end());
  history.VisitKeptEvents(from, to, [&](const KeptEvent& kept) {
    const Event event = kept.Get();
    if (wanted.contains(event.entity_id) || wanted.contains(event.other_id)) events.push_back(kept);
  });
  std::ranges::stable_sort(events, {}, &KeptEvent::time);
  return events;
}

}  // namespace orrery
