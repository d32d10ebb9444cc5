#include "sim/history/history_recorder.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace orrery {
namespace {

constexpr size_t kSamplesAhead = 6;
constexpr size_t kBytesOfRecordUsedBySample = 4 * kCacheLineBytes;

// An open footprint is larger than the bounds by a slack, which adapts so that each covers about
// this many changes. A larger one takes less memory, but is found by more searches.
constexpr double kChangesInFootprint = 48;
constexpr uint32_t kMostChangesInFootprint = 256;
constexpr double kFirstSlackMetres = 2;
constexpr double kLeastSlackMetres = 0.25;

double NextSlack(const TimelineTable::Trail& trail) {
  if (trail.slack == 0) return kFirstSlackMetres;
  const double factor = std::clamp(kChangesInFootprint / trail.changes, 0.5, 4.0);
  return std::max(trail.slack * factor, kLeastSlackMetres);
}

bool Encloses(const Sphere& outer, const Sphere& inner) {
  const double room = outer.radius - inner.radius;
  return room >= 0 && LengthSquared(inner.center - outer.center) <= room * room;
}

}  // namespace

HistoryRecorder::HistoryRecorder(World& world, HistoryTables& tables, const HistoryLimits& limits)
    : world_(world), tables_(tables), limits_(limits), observer_(world) {
  const NamedModel* last = nullptr;
  for (Slot slot = 0; slot < world.entities().slot_count(); ++slot) {
    const ModelRef& model = world.entity(slot).model;
    if (std::exchange(last, model.get()) != model.get()) NoteModel(model);
  }
  world_.SetRecorder(this);
}

HistoryRecorder::~HistoryRecorder() { world_.SetRecorder(nullptr); }

void HistoryRecorder::SetSeconds(double seconds) {
  kept_ticks_ = static_cast<uint64_t>(std::ceil(seconds * world_.options().tick_hz));
  Trim();
}

uint64_t HistoryRecorder::oldest_tick() const {
  return std::max(horizon_tick_, tables_.revisions.oldest().tick);
}

void HistoryRecorder::StartLogging() {
  log_.emplace(PresentMark(), world_.options().tick_hz, limits_);
}

void HistoryRecorder::OnTransaction(const Transaction& transaction) {
  BeginRevision();
  last_old_id_ = transaction.last_old_id();
  RecordPlacements(transaction);
  RecordOtherParts(transaction);
  if (transaction.old_lighting()) {
    tables_.lightings.Push({world_.revision(), *transaction.old_lighting()});
    if (log_) log_->Add(tables_.lightings.back());
  }
  for (const auto& edit : transaction.edited<EntityPart::kIdentity>()) {
    NoteModel(world_.entity(edit.first).model);
  }
  for (const Slot slot : transaction.created()) NoteModel(world_.entity(slot).model);
  Trim();
}

void HistoryRecorder::OnAdvance(std::span<const Arrival> arrivals) {
  BeginRevision();
  last_old_id_ = world_.last_id();
  std::vector<Arrival> by_time(arrivals.begin(), arrivals.end());
  std::ranges::stable_sort(by_time, {}, &Arrival::time);
  for (const auto& [slot, time] : by_time) {
    const Entity& entity = world_.entity(slot);
    OnEvent({.kind = Event::Kind::kArrival,
             .time = time,
             .entity_id = entity.id,
             .entity = entity.name});
  }
  Trim();
}

void HistoryRecorder::OnGlideFinished(Slot slot) {
  RecordPlacement(slot, world_.entity(slot).placement);
}

void HistoryRecorder::OnEvent(const Event& event) {
  KeptEvent kept;
  kept.Assign(event, world_.tick());
  if (log_) log_->Add(kept);
  tables_.AddEvent(world_.revision(), std::move(kept));
}

void HistoryRecorder::BeginRevision() {
  RevisionTable& revisions = tables_.revisions;
  const uint64_t last_tick = revisions.At(revisions.latest()).tick;
  stride_seconds_ = static_cast<double>(world_.tick() - last_tick) / world_.options().tick_hz;
  if (revisions.Append(PresentMark()) && log_) log_->Add(PresentMark());
}

void HistoryRecorder::Trim() {
  const RevisionTable& revisions = tables_.revisions;
  horizon_tick_ = std::max(horizon_tick_, world_.tick() - std::min(world_.tick(), kept_ticks_));
  if (horizon_tick_ > revisions.oldest().tick) {
    // The horizon may fall among skipped ticks, whose state is that of the revision before them.
    const uint64_t before = revisions.LastRevisionAt(horizon_tick_ - 1);
    tables_.DropBefore(revisions.At(before + 1).tick == horizon_tick_ ? before + 1 : before);
  }
  tables_.ShrinkTo(limits_.max_bytes);
  if (log_) log_->DropIfTooLarge(PresentMark());
}

HistoryRecorder::Record& HistoryRecorder::RecordOf(Slot slot) {
  const EntityId id = world_.stamps(slot).id;
  if (slot >= records_.size()) records_.resize(slot + 1);
  Record*& record = records_[slot];
  if (record == nullptr || record->id != id) {
    record = &tables_.timelines.Edit(id, world_.revision());
  }
  return *record;
}

// An outside simulator moves thousands of entities in every tick. Each of the three prefetches
// finds its addresses in what the one before has loaded.
void HistoryRecorder::RecordPlacements(const Transaction& transaction) {
  const std::span<const PlacementEdit> edits = transaction.edited<EntityPart::kPlacement>();
  const bool all_alive = transaction.destroyed().empty();
  for (size_t i = 0; i < edits.size(); ++i) {
    if (i + 3 * kSamplesAhead < edits.size()) {
      Prefetch(edits[i + 3 * kSamplesAhead]);
      PrefetchRecord(edits[i + 2 * kSamplesAhead].first);
      if (const Record* const record = GuessRecordOf(edits[i + kSamplesAhead].first)) {
        record->timeline.PrefetchNextSample();
      }
    }
    RecordPlacementEdit(edits[i], all_alive);
  }
}

void HistoryRecorder::PrefetchRecord(Slot slot) const {
  Prefetch(world_.stamps(slot).id);
  observer_.PrefetchBounds(slot);
  if (const Record* const record = GuessRecordOf(slot))
    Prefetch(record, kBytesOfRecordUsedBySample);
}

// The old bounds of a plain root follow from its old transform, which spares a search of the
// world's octree.
void HistoryRecorder::RecordPlacementEdit(const PlacementEdit& edit, bool all_alive) {
  const Slot slot = edit.first;
  const auto& old = std::get<Placement>(edit.second);
  if (all_alive && old.motions.empty() && !old.glide && world_.depth(slot) == 0 &&
      !world_.entities().HasChildren(slot)) {
    const Sphere bounds = old.transform * observer_.ModelBoundsOf(slot);
    Record& record = RecordOf(slot);
    RecordSample(record, old);
    Cover(record, bounds, 0, /*despawned=*/false);
  } else {
    RecordPlacement(slot, old);
  }
}

void HistoryRecorder::RecordOtherParts(const Transaction& transaction) {
  // An entity may have been edited and then destroyed. What was saved at the edit is the older.
  absl::flat_hash_map<Slot, const Entity*> destroyed;
  for (const auto& [slot, entity] : transaction.destroyed()) destroyed[slot] = &entity;
  const absl::flat_hash_map<Slot, Slot> old_parents = transaction.OldParents();
  absl::flat_hash_map<Slot, ModelRef> old_models;
  const auto parent_id_of = [&](Slot slot, const Entity& last) -> EntityId {
    const auto found = old_parents.find(slot);
    const Slot parent = found != old_parents.end() ? found->second : last.parent;
    return parent == kNoSlot ? 0 : world_.stamps(parent).id;
  };

  ForEachEntityPart([&]<EntityPart part> {
    if constexpr (part == EntityPart::kPlacement) return;
    for (const auto& [slot, old] : transaction.edited<part>()) {
      const Entity& last = world_.entity(slot).id != 0 ? world_.entity(slot) : *destroyed.at(slot);
      const auto old_model = old_models.find(slot);
      EntityVersion version{
          .parts = {part},
          .entity = {.model = old_model != old_models.end() ? old_model->second : last.model}};
      MembersOf<part>(version.entity) = old;
      if (part == EntityPart::kIdentity) {
        version.parent_id = parent_id_of(slot, last);
        if (version.entity.model != last.model) old_models[slot] = version.entity.model;
      }
      RecordVersion(slot, std::move(version));
      CoverSubtree(slot);
    }
  });
  for (const auto& [slot, entity] : transaction.destroyed()) {
    if (entity.id > last_old_id_) continue;
    RecordVersion(slot, {.parts = EntityParts::All(),
                         .entity = entity,
                         .parent_id = parent_id_of(slot, entity),
                         .despawned = true});
    Cover(slot, /*despawned=*/true);
  }
}

void HistoryRecorder::RecordPlacement(Slot slot, const Placement& old) {
  if (old.motions.empty() && !(old.glide && log_)) {
    RecordSample(RecordOf(slot), old);
  } else {
    RecordVersion(slot, {.parts = {EntityPart::kPlacement}, .entity = {.placement = old}});
  }
  CoverSubtree(slot);
}

void HistoryRecorder::RecordSample(Record& record, const Placement& old) {
  tables_.timelines.AddSample(record, world_.revision(), old);
  if (log_) log_->Add(TransformVersion{world_.revision(), record.id, old.transform});
}

void HistoryRecorder::RecordVersion(Slot slot, EntityVersion version) {
  Record& record = RecordOf(slot);
  version.until = world_.revision();
  version.entity.id = record.id;
  if (log_) log_->Add(version);
  tables_.timelines.Add(record, std::move(version));
}

// A change to an entity moves its descendants too. One that was a descendant only before the change
// is under an entity whose parent has changed, and is reached from there.
void HistoryRecorder::CoverSubtree(Slot slot) {
  const EntityId id = world_.entity(slot).id;
  if (id == 0 || id > last_old_id_ || !Cover(slot, /*despawned=*/false)) return;
  world_.entities().ForEachChild(slot, [&](Slot child) { CoverSubtree(child); });
}

// Gives the entity a footprint for the state that is ending, from the world's index, which still
// has that state's envelope. Returns false if it has one already.
bool HistoryRecorder::Cover(Slot slot, bool despawned) {
  Record& record = RecordOf(slot);
  if (record.trail.covered == world_.revision()) return false;
  Cover(record, observer_.EnvelopeOf(slot), observer_.EnvelopeSpeedOf(slot), despawned);
  return true;
}

void HistoryRecorder::Cover(Record& record, const Sphere& envelope, double speed, bool despawned) {
  const uint64_t revision = world_.revision();
  TimelineTable::Trail& trail = record.trail;
  const uint64_t from = std::exchange(trail.covered, revision);
  if (from == revision) return;
  record.timeline.Touch(revision);

  const bool open = speed == 0 && !despawned;
  if (open && trail.handle != FootprintIndex::kNoHandle &&
      trail.changes < kMostChangesInFootprint && Encloses(trail.sphere, envelope)) {
    ++trail.changes;
    if (log_ && trail.logged <= log_->segment_start()) {
      Footprint again = tables_.timelines.footprints().OpenFootprint(trail.handle);
      again.until = trail.logged = revision;
      log_->Add(again, open);
    }
    return;
  }

  if (open) trail.slack = NextSlack(trail);
  // An envelope may have run out during the stride that is being taken.
  const double slack = open ? trail.slack : speed * stride_seconds_;
  const Footprint footprint{.from = from,
                            .until = revision,
                            .id = record.id,
                            .sphere = {envelope.center, envelope.radius + slack},
                            .speed = speed,
                            .time = world_.time()};
  tables_.timelines.AddFootprint(record, footprint, open);
  trail.logged = revision;
  if (log_) log_->Add(footprint, open);
}

std::vector<ModelRef> HistoryRecorder::UsedModels() const {
  std::vector<ModelRef> models;
  for (const auto& [name, used] : models_) {
    if (ModelRef model = used.model.lock()) models.push_back(std::move(model));
  }
  return models;
}

bool HistoryRecorder::OnModelReplaced(const ModelRef& model) {
  return models_.contains(model->name) && NoteModel(model);
}

bool HistoryRecorder::PreserveModel(const std::string& name) {
  const auto found = models_.find(name);
  const ModelRef model = found != models_.end() ? found->second.model.lock() : nullptr;
  if (!model || !log_ || found->second.copied_in == log_->segment_start()) return false;
  found->second.copied_in = log_->segment_start();
  log_->Add(model);
  return true;
}

bool HistoryRecorder::NoteModel(const ModelRef& model) {
  if (!model) return false;
  UsedModel& used = models_[model->name];
  const ModelRef known = used.model.lock();
  if (known && known->revision >= model->revision) return false;
  const std::optional<uint64_t> copied_in = std::exchange(used, {model}).copied_in;
  if (!known) return false;
  // The entities that have the old revision lose it in the next revision at the earliest.
  tables_.AddRetiredModel(world_.revision() + 1, *known->model);
  if (log_ && copied_in != log_->segment_start()) log_->Add(known);
  return true;
}

}  // namespace orrery
