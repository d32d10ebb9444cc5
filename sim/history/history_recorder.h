#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/history/chunk_log.h"
#include "sim/history/history_tables.h"
#include "sim/history/limits.h"
#include "sim/world/observer.h"
#include "sim/world/world_recorder.h"

namespace orrery {

// Writes what each change to a world supersedes into the tables of its history, and drops what has
// grown too old.
class HistoryRecorder final : public WorldRecorder {
 public:
  // It records for as long as it lives. `tables` end at the world's revision. Both outlive it.
  HistoryRecorder(World& world, HistoryTables& tables, const HistoryLimits& limits);
  ~HistoryRecorder() override;

  void SetSeconds(double seconds);
  // The earliest tick that is kept.
  uint64_t oldest_tick() const;

  // From now on, it also gathers what it records in chunks.
  void StartLogging();
  HistoryChunk TakeChunk() { return log_->Take(PresentMark()); }

  // The latest revision of each model that the world's entities or its history may use.
  std::vector<ModelRef> UsedModels() const;
  // Adds to those.
  void NoteModels(std::span<const ModelRef> models) {
    for (const ModelRef& model : models) NoteModel(model);
  }
  // Call these once the library has replaced a model, and before it may replace or delete one. If
  // the history may use the revision that goes, the log gets a copy of it, and they return true.
  bool OnModelReplaced(const ModelRef& model);
  bool PreserveModel(const std::string& name);

  void OnTransaction(const Transaction& transaction) override;
  void OnAdvance(std::span<const Arrival> arrivals) override;
  void OnGlideFinished(Slot slot) override;
  void OnEvent(const Event& event) override;

 private:
  using Record = TimelineTable::Record;
  using PlacementEdit = Transaction::Saved<EntityPart::kPlacement>::value_type;

  struct UsedModel {
    std::weak_ptr<const NamedModel> model;
    std::optional<uint64_t> copied_in;  // The start of the segment that has a copy.
  };

  RevisionMark PresentMark() const { return {world_.revision(), world_.tick(), world_.last_id()}; }
  void BeginRevision();
  void Trim();

  // Null, or a record that may have become another entity's.
  const Record* GuessRecordOf(Slot slot) const {
    return slot < records_.size() ? records_[slot] : nullptr;
  }
  void PrefetchRecord(Slot slot) const;

  // A slot means the entity that it held before the change.
  Record& RecordOf(Slot slot);
  void RecordPlacements(const Transaction& transaction);
  // `all_alive` says that the transaction has destroyed no entity.
  void RecordPlacementEdit(const PlacementEdit& edit, bool all_alive);
  void RecordOtherParts(const Transaction& transaction);
  void RecordPlacement(Slot slot, const Placement& old);
  void RecordSample(Record& record, const Placement& old);
  void RecordVersion(Slot slot, EntityVersion version);
  void CoverSubtree(Slot slot);
  bool Cover(Slot slot, bool despawned);
  void Cover(Record& record, const Sphere& envelope, double speed, bool despawned);

  // Returns whether that retired another revision.
  bool NoteModel(const ModelRef& model);

  World& world_;
  HistoryTables& tables_;
  const HistoryLimits limits_;
  uint64_t kept_ticks_ = 0;
  uint64_t horizon_tick_ = 0;  // No earlier tick is kept.
  std::optional<ChunkLog> log_;

  // Of the present revision.
  Observer observer_;
  EntityId last_old_id_ = 0;
  double stride_seconds_ = 0;  // How far it moved the clock.

  std::vector<Record*> records_;  // By slot: a guess, which spares a search of the table.
  absl::flat_hash_map<std::string, UsedModel> models_;
};

}  // namespace orrery
