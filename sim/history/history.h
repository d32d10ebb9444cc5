#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/history/chunk.h"
#include "sim/history/limits.h"
#include "sim/history/moment.h"
#include "sim/history/timeline.h"
#include "sim/math/region.h"
#include "sim/world/world.h"

namespace orrery {

class HistoryRecorder;
struct HistoryTables;

// A history that has been loaded from a store.
struct RestoredHistory {
  RestoredHistory();
  RestoredHistory(RestoredHistory&& other) noexcept;
  RestoredHistory& operator=(RestoredHistory&& other) noexcept;
  ~RestoredHistory();

  double seconds = 0;
  std::unique_ptr<HistoryTables> tables;  // Null if none was stored.
  std::vector<ModelRef> models;           // Those of the library that the tables use.
  std::vector<ModelRef> copies;           // Those that the library no longer has.
};

// Every state that a world has had since some revision. It keeps only the parameters that changes
// have superseded, and takes the rest from the world itself, so steady motion costs nothing. One
// that keeps no seconds holds just the present, and does not slow its world.
//
// It answers for single entities and gives candidates. To ask anything else, make a PastWorld. Use
// it on the thread that changes the world, between changes.
class History {
 public:
  // `world` outlives it.
  explicit History(World& world, const HistoryLimits& limits = {});
  ~History();

  const World& world() const { return world_; }
  const HistoryLimits& limits() const { return limits_; }
  double seconds() const { return seconds_; }
  // Keeps so many seconds of world time from now on. Lowering it drops the oldest at once.
  void SetSeconds(double seconds);
  // Goes on from a history that ends at the world's revision.
  void Resume(RestoredHistory restored);
  size_t bytes() const;

  // The earliest revision and the earliest time that can be read.
  Moment oldest() const;
  Moment present() const { return {world_.revision(), world_.tick(), world_.time()}; }

  // Outside the range, these give OUT_OF_HISTORY.

  // The state after every command at or before `time`.
  absl::StatusOr<Moment> AtTime(double time) const;
  // The same for a time that was computed. If it is a tick's but for rounding, it means that tick.
  absl::StatusOr<Moment> AtTimeNearTick(double time) const;
  absl::StatusOr<Moment> SecondsAgo(double seconds) const {
    return AtTimeNearTick(world_.time() - seconds);
  }
  // The state of `revision`, evaluated at its own time or at any other.
  absl::StatusOr<Moment> AtRevision(uint64_t revision,
                                    std::optional<double> time = std::nullopt) const;
  // Whether a moment can still be read.
  absl::Status Check(const Moment& moment) const;

  // The rest take moments and revisions that can be read.

  // Nothing, if the entity did not exist then.
  std::optional<PastEntity> EntityAt(EntityId id, uint64_t revision) const;
  // 0 if no entity had the name then.
  EntityId IdAt(const std::string& name, uint64_t revision) const;
  const Lighting& LightingAt(uint64_t revision) const;

  // Up to `count` of the entities above the id `after` that existed at some revision from `first`
  // to `last`, oldest first.
  std::vector<EntityId> IdsDuring(const Moment& first, const Moment& last, EntityId after,
                                  size_t count) const;

  // These give every entity whose bounds touched a region or a ray, that was always visible, or
  // that was a child of `parent`; and some others, which may not even have existed. They are
  // sorted. The first gives nothing if more than `max_count` are in the region under their present
  // parameters.
  std::optional<std::vector<EntityId>> Candidates(const Moment& moment, const Region& region,
                                                  size_t max_count = SIZE_MAX) const;
  std::vector<EntityId> Candidates(const Moment& moment, const Ray& ray) const;
  std::vector<EntityId> AlwaysVisibleCandidates() const;
  std::vector<EntityId> ChildCandidates(EntityId parent) const;

  // Visits the events of the world times (from, to] that do not follow from controllers, in order.
  // They have no numbers.
  void VisitKeptEvents(double from, double to,
                       absl::FunctionRef<void(const KeptEvent&)> visit) const;
  // The first revision after `revision` that changed an entity's controller or despawned it, or
  // kNoRevision.
  uint64_t NextControllerChange(EntityId id, uint64_t revision) const;
  // The revision at which an entity was spawned, or the oldest if that was earlier. It is
  // kNoRevision for an id that has not been given out.
  uint64_t FirstRevisionOf(EntityId id) const;

  // For a world that is stored.

  // From now on, whenever it keeps any seconds, it also gathers what it records in chunks.
  void StartLogging();
  // All since the last chunk, or nothing if it keeps no seconds.
  std::optional<HistoryChunk> TakeChunk();
  // As in HistoryRecorder.
  std::vector<ModelRef> UsedModels() const;
  bool OnModelReplaced(const ModelRef& model);
  bool PreserveModel(const std::string& name);

 private:
  double TimeOf(uint64_t tick) const {
    return static_cast<double>(tick) / world_.options().tick_hz;
  }
  RevisionMark MarkOf(uint64_t revision) const;
  bool Existed(EntityId id, uint64_t revision) const;
  absl::Status OutOfHistory(const std::string& what) const;
  void StartRecording();

  World& world_;
  const HistoryLimits limits_;
  double seconds_ = 0;
  bool logging_ = false;
  std::unique_ptr<HistoryTables> tables_;  // Both are null while it keeps no seconds.
  std::unique_ptr<HistoryRecorder> recorder_;
};

}  // namespace orrery
