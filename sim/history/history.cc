#include "sim/history/history.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sim/base/error.h"
#include "sim/base/number_text.h"
#include "sim/history/history_recorder.h"
#include "sim/history/history_tables.h"
#include "sim/world/observer.h"

namespace orrery {
namespace {

// Above the rounding of a sum of times, even in a world that has run for years.
constexpr double kRoundingSeconds = 1e-7;

std::vector<EntityId> SortedIds(std::vector<EntityId> ids) {
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  return ids;
}

}  // namespace

RestoredHistory::RestoredHistory() = default;
RestoredHistory::RestoredHistory(RestoredHistory&& other) noexcept = default;
RestoredHistory& RestoredHistory::operator=(RestoredHistory&& other) noexcept = default;
RestoredHistory::~RestoredHistory() = default;

History::History(World& world, const HistoryLimits& limits) : world_(world), limits_(limits) {}

History::~History() = default;

void History::SetSeconds(double seconds) {
  seconds_ = seconds;
  if (seconds == 0) {
    recorder_.reset();
    tables_.reset();
    return;
  }
  if (!recorder_) StartRecording();
  recorder_->SetSeconds(seconds);
}

void History::Resume(RestoredHistory restored) {
  SetSeconds(0);
  tables_ = std::move(restored.tables);
  SetSeconds(restored.seconds);
  if (recorder_) recorder_->NoteModels(restored.models);
}

void History::StartRecording() {
  if (!tables_) {
    tables_ = std::make_unique<HistoryTables>(MarkOf(world_.revision()), world_.options().tick_hz);
  }
  recorder_ = std::make_unique<HistoryRecorder>(world_, *tables_, limits_);
  if (logging_) recorder_->StartLogging();
}

size_t History::bytes() const { return tables_ ? tables_->bytes() : 0; }

Moment History::oldest() const {
  if (!recorder_) return present();
  const uint64_t tick = recorder_->oldest_tick();
  return {tables_->revisions.oldest().revision, tick, TimeOf(tick)};
}

absl::StatusOr<Moment> History::AtTime(double time) const {
  if (!(time >= oldest().time && time <= world_.time())) {
    return OutOfHistory("the time " + NumberText(time));
  }
  auto tick = static_cast<uint64_t>(std::llround(time * world_.options().tick_hz));
  if (TimeOf(tick) > time) --tick;
  return Moment{tables_ ? tables_->revisions.LastRevisionAt(tick) : world_.revision(), tick, time};
}

absl::StatusOr<Moment> History::AtTimeNearTick(double time) const {
  const double tick_hz = world_.options().tick_hz;
  const double nearest = std::round(time * tick_hz) / tick_hz + 0.0;  // Never -0.
  return AtTime(std::abs(time - nearest) < kRoundingSeconds ? nearest : time);
}

absl::StatusOr<Moment> History::AtRevision(uint64_t revision, std::optional<double> time) const {
  ORRERY_RETURN_IF_ERROR(Check({.revision = revision}));
  const uint64_t tick = MarkOf(revision).tick;
  return Moment{revision, tick, time.value_or(TimeOf(tick))};
}

absl::Status History::Check(const Moment& moment) const {
  if (moment.revision >= oldest().revision && moment.revision <= world_.revision()) {
    return absl::OkStatus();
  }
  return OutOfHistory(absl::StrFormat("revision %d", moment.revision));
}

absl::Status History::OutOfHistory(const std::string& what) const {
  if (!recorder_) {
    return OutOfRange("OUT_OF_HISTORY",
                      "%s is not the present (time %s, revision %d), and the world keeps no "
                      "history; set its historySeconds",
                      what, NumberText(world_.time()), world_.revision());
  }
  const Moment first = oldest();
  return OutOfRange("OUT_OF_HISTORY",
                    "%s is outside the history, which has the times %s to %s and the revisions %d "
                    "to %d",
                    what, NumberText(first.time), NumberText(world_.time()), first.revision,
                    world_.revision());
}

RevisionMark History::MarkOf(uint64_t revision) const {
  if (tables_) return tables_->revisions.At(revision);
  return {world_.revision(), world_.tick(), world_.last_id()};
}

bool History::Existed(EntityId id, uint64_t revision) const {
  if (id > MarkOf(revision).last_id) return false;
  if (world_.entities().SlotOf(id) != kNoSlot) return true;
  if (!tables_) return false;
  const auto found = tables_->timelines.despawned().find(id);
  return found != tables_->timelines.despawned().end() && found->second.until > revision;
}

std::optional<PastEntity> History::EntityAt(EntityId id, uint64_t revision) const {
  const Slot slot = world_.entities().SlotOf(id);
  if (slot != kNoSlot ? id > MarkOf(revision).last_id : !Existed(id, revision)) return std::nullopt;

  std::optional<PastEntity> past(std::in_place);
  past->until = world_.revision() + 1;
  Entity& entity = past->member.entity;
  entity.id = id;
  const Timeline* const timeline = tables_ ? tables_->timelines.Find(id) : nullptr;
  const EntityParts superseded =
      timeline ? timeline->Read(revision, world_.options().tick_hz, *past) : EntityParts();
  if (slot == kNoSlot) {
    const TimelineTable::Despawned& despawned = tables_->timelines.despawned().at(id);
    entity.name = despawned.name;
    entity.transient = despawned.transient;
    return past;
  }

  const Entity& live = world_.entity(slot);
  entity.name = live.name;
  entity.transient = live.transient;
  ForEachEntityPart([&]<EntityPart part> {
    if (!superseded.Has(part)) MembersOf<part>(entity) = MembersOf<part>(live);
  });
  if (!superseded.Has(EntityPart::kIdentity) && live.parent != kNoSlot) {
    past->member.parent_id = world_.entity(live.parent).id;
  }
  return past;
}

// One entity at a time has a name, so only the last to be spawned by then can have had it.
EntityId History::IdAt(const std::string& name, uint64_t revision) const {
  const EntityId last_id = MarkOf(revision).last_id;
  const Slot slot = world_.entities().SlotOf(name);
  if (slot != kNoSlot && world_.entity(slot).id <= last_id) return world_.entity(slot).id;
  const EntityId id = tables_ ? tables_->timelines.LastNamed(name, last_id) : 0;
  return Existed(id, revision) ? id : 0;
}

const Lighting& History::LightingAt(uint64_t revision) const {
  if (!tables_) return world_.lighting();
  const std::span<const LightingVersion> later = tables_->lightings.After(revision);
  return later.empty() ? world_.lighting() : later.front().lighting;
}

std::vector<EntityId> History::IdsDuring(const Moment& first, const Moment& last, EntityId after,
                                         size_t count) const {
  const EntityId last_id = MarkOf(last.revision).last_id;
  std::vector<EntityId> ids;
  // Appends the first `count` of a map by id.
  const auto take = [&](const auto& by_id, auto existed) {
    const size_t start = ids.size();
    for (auto it = by_id.upper_bound(after);
         it != by_id.end() && it->first <= last_id && ids.size() - start < count; ++it) {
      if (existed(it->second)) ids.push_back(it->first);
    }
  };
  take(world_.entities().by_id(), [](Slot) { return true; });
  if (!tables_) return ids;
  const auto living = std::ssize(ids);
  take(tables_->timelines.despawned(),
       [&](const TimelineTable::Despawned& entity) { return entity.until > first.revision; });
  std::ranges::inplace_merge(ids, ids.begin() + living);
  ids.resize(std::min(ids.size(), count));
  return ids;
}

// An entity that has not changed since is where its present parameters put it at that time, and any
// other has a footprint.
std::optional<std::vector<EntityId>> History::Candidates(const Moment& moment, const Region& region,
                                                         size_t max_count) const {
  std::vector<Slot> slots;
  if (!Observer(world_, nullptr, moment.time).Query(region, slots, max_count)) return std::nullopt;
  std::vector<EntityId> ids;
  ids.reserve(slots.size());
  for (const Slot slot : slots) ids.push_back(world_.entity(slot).id);
  if (tables_) tables_->timelines.footprints().Query(moment, region, ids);
  return SortedIds(std::move(ids));
}

std::vector<EntityId> History::Candidates(const Moment& moment, const Ray& ray) const {
  std::vector<Crossing> crossings;
  Observer(world_, nullptr, moment.time).Query(ray, crossings);
  std::vector<EntityId> ids;
  ids.reserve(crossings.size());
  for (const Crossing& crossing : crossings) ids.push_back(world_.entity(crossing.slot).id);
  if (tables_) tables_->timelines.footprints().Query(moment, ray, ids);
  return SortedIds(std::move(ids));
}

std::vector<EntityId> History::AlwaysVisibleCandidates() const {
  std::vector<EntityId> ids;
  for (const Slot slot : world_.always_visible()) ids.push_back(world_.entity(slot).id);
  if (tables_) {
    const absl::flat_hash_set<EntityId>& earlier = tables_->timelines.once_always_visible();
    ids.insert(ids.end(), earlier.begin(), earlier.end());
  }
  return SortedIds(std::move(ids));
}

std::vector<EntityId> History::ChildCandidates(EntityId parent) const {
  std::vector<EntityId> ids;
  if (const Slot slot = world_.entities().SlotOf(parent); slot != kNoSlot) {
    world_.entities().ForEachChild(slot,
                                   [&](Slot child) { ids.push_back(world_.entity(child).id); });
  }
  if (tables_) tables_->timelines.AppendFormerChildren(parent, ids);
  return SortedIds(std::move(ids));
}

void History::VisitKeptEvents(double from, double to,
                              absl::FunctionRef<void(const KeptEvent&)> visit) const {
  if (!tables_) return;
  const std::span<const HistoryTables::RecordedEvent> events = tables_->events.items();
  const auto time_of = [](const HistoryTables::RecordedEvent& each) { return each.event.time(); };
  for (auto it = std::ranges::upper_bound(events, from, {}, time_of);
       it != events.end() && it->event.time() <= to; ++it) {
    visit(it->event);
  }
}

uint64_t History::NextControllerChange(EntityId id, uint64_t revision) const {
  const Timeline* const timeline = tables_ ? tables_->timelines.Find(id) : nullptr;
  return timeline != nullptr ? timeline->NextControllerChange(revision) : kNoRevision;
}

uint64_t History::FirstRevisionOf(EntityId id) const {
  return tables_ ? tables_->revisions.FirstRevisionWith(id) : world_.revision();
}

void History::StartLogging() {
  logging_ = true;
  if (recorder_) recorder_->StartLogging();
}

std::optional<HistoryChunk> History::TakeChunk() {
  if (!recorder_) return std::nullopt;
  return recorder_->TakeChunk();
}

std::vector<ModelRef> History::UsedModels() const {
  return recorder_ ? recorder_->UsedModels() : std::vector<ModelRef>();
}

bool History::OnModelReplaced(const ModelRef& model) {
  return recorder_ && recorder_->OnModelReplaced(model);
}

bool History::PreserveModel(const std::string& name) {
  return recorder_ && recorder_->PreserveModel(name);
}

}  // namespace orrery
