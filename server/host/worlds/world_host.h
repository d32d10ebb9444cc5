#pragma once

#include <absl/functional/any_invocable.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "server/host/archive/receipts.h"
#include "server/host/common/event_loop.h"
#include "server/host/common/requester.h"
#include "server/host/worlds/ownership.h"
#include "server/host/worlds/simulation.h"
#include "server/host/worlds/watcher_list.h"
#include "server/host/worlds/world_clock.h"
#include "server/host/worlds/world_strand.h"
#include "sim/history/history.h"
#include "sim/world/world.h"

namespace orrery::nav {
class NavMesh;
}  // namespace orrery::nav

namespace orrery::server {

class Archive;
class Journal;
struct StoredWorld;
struct WorldLog;

// A world's settings and counts, as a copy that any thread may read.
struct WorldSummary {
  std::string name;
  uint64_t incarnation = 0;
  WorldOptions options;
  uint64_t tick = 0;
  double time = 0;
  uint64_t revision = 0;
  size_t entity_count = 0;
  size_t moving_count = 0;
  uint64_t skipped_ticks = 0;
  bool paused = true;
  double pace = 1;
  Lighting lighting;
  double history_seconds = 0;
  Moment oldest;  // Of its history.
  size_t history_bytes = 0;
  size_t stored_history_bytes = 0;
  bool stored = false;
  std::string load_error;  // Empty unless the world is set aside.
};

// One live world. It connects the world's simulation to its clock, its journal and its watchers.
// Commands, reads and ticks all run on the host's strand, so the world has one writer.
class WorldHost : public std::enable_shared_from_this<WorldHost> {
 public:
  using Task = server::Task;
  using Done = absl::AnyInvocable<void(absl::Status)>;

  // The world starts paused.
  WorldHost(std::string name, std::unique_ptr<Simulation> simulation,
            std::unique_ptr<Strand> strand, const HistoryLimits& history_limits = {});
  ~WorldHost();

  // Call at most one of these, before any task is posted.

  void StartAt(uint64_t tick);
  // Restores a stored world, and goes on storing it. If `lease_term` is given, the world closes
  // when that expires, before it runs another task or tick.
  absl::Status Resume(Archive& archive, StoredWorld stored,
                      std::shared_ptr<const LeaseTerm> lease_term);
  // Makes this host a placeholder for a stored world that cannot be loaded. It is closed from the
  // start.
  void SetAside(const absl::Status& why);

  // Any thread may call these.

  // The host lives until a posted task has run. Tasks still run after the world has closed.
  void Post(Task task) { strand_.Post(std::move(task)); }
  // Posts a task after a delay, unless the world closes first.
  void PostAfter(WallClock::duration delay, Task task) {
    strand_.PostAfter(delay, std::move(task));
  }
  // Runs `start` on the strand, and blocks until it has called its Done. Never call it on a strand.
  absl::Status Await(absl::AnyInvocable<void(Done)> start);

  const std::string& name() const { return name_; }
  uint64_t incarnation() const { return incarnation_; }
  const WorldStrand& strand() const { return strand_; }
  // The summary as of the last change or tick.
  WorldSummary Summary() const;
  // False once the world's lease has expired, or it has closed to move to another server.
  bool IsOwned() const { return ownership_.IsHeld(); }
  // Whether closing the world would interrupt a client.
  bool has_audience() const { return watchers_.has_audience(); }

  // Call the rest only on the strand.

  const World& world() const { return simulation_->world(); }
  const History& history() const { return history_; }
  Journal& journal() { return *journal_; }
  bool paused() const { return clock_.paused(); }
  double pace() const { return clock_.pace(); }
  const ClockMap& clock_map() const { return clock_.map(); }
  // The world time that goes with `utc`, which may be in the future. An error names `field`.
  absl::StatusOr<double> TimeAtUtc(std::string_view field, absl::Time utc) const;
  bool closed() const { return closed_.has_value(); }
  // OK, or why the world has closed.
  absl::Status status() const { return closed_.value_or(absl::OkStatus()); }

  // A batch with the `request_id` of a recent one gets that one's receipt instead.
  absl::StatusOr<Receipt> Apply(std::span<const Command> commands,
                                const std::string& request_id = "");
  // Gives `model` to the entities that have an earlier revision of it: to all at once if they are
  // fewer than a slice, and otherwise to about a slice of them at a time.
  void Rebind(const ModelRef& model, Task done = [] {});

  // The ground of the world's solids as they are now. Any thread may ask it questions.
  std::shared_ptr<const nav::NavMesh> NavigationMesh();
  bool HasGround();
  // Where a straight walk ends: on the ground and short of any wall, or at `to` if there is no
  // ground.
  glm::dvec3 Walk(const glm::dvec3& from, const glm::dvec3& to);

  // Call it before a model is replaced or deleted. If the history may use it, the journal then
  // stores a copy.
  void PreserveModel(const std::string& name);

  // `seconds` must be valid. Without it, nothing changes.
  void SetHistorySeconds(std::optional<double> seconds);
  // `patch` must be valid.
  void SetClock(const ClockPatch& patch);
  // Advances a paused world tick by tick, each when the routes that agents wait for are ready. A
  // long run lets other tasks in between, and stops where it is if the requester goes.
  void Step(uint64_t ticks, Done done, Requester requester = {});

  // Stores the world, as it is now and from now on.
  void StartStoring(Archive& archive);
  // Takes the world out of the store and closes it. After a failure it goes on as before.
  void Delete(Done done);
  void Close(const absl::Status& why);

  // A watcher may call both from its own callbacks. The host keeps its watchers alive.
  void Watch(std::shared_ptr<WorldWatcher> watcher);
  void Unwatch(const WorldWatcher* watcher) { watchers_.Remove(watcher); }
  // Has the watchers called soon, even though the world is paused and has not changed.
  void RequestPublish();

 private:
  void DespawnStoredAvatars();
  void KeepDownloadable(const std::string& model_name) const;
  void CloseIfNotOwned();
  void ScheduleNextTick();
  void Tick();
  void Advance(uint64_t ticks);
  void OnChanged(std::span<const EntityId> touched = {});
  void UpdateSummary();
  void Publish();

  const std::string name_;
  const uint64_t incarnation_;
  WorldStrand strand_;
  Ownership ownership_;

  const std::unique_ptr<Simulation> simulation_;
  History history_;
  WorldClock clock_;
  Receipts receipts_;
  const std::unique_ptr<Journal> journal_;
  WatcherList watchers_;
  bool publish_requested_ = false;
  std::optional<absl::Status> closed_;

  mutable std::mutex summary_mutex_;
  WorldSummary summary_;
  std::shared_ptr<const WorldLog> stored_log_;  // For its size, which changes with each commit.
};

}  // namespace orrery::server
