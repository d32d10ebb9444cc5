#pragma once

#include <absl/functional/any_invocable.h>
#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/host/archive/receipts.h"
#include "server/host/common/event_loop.h"
#include "server/host/worlds/tick_schedule.h"
#include "sim/world/world.h"

namespace orrery {
class Contacts;
}  // namespace orrery

namespace orrery::server {

class Archive;
class Journal;
class ModelLibrary;
class Tenure;
class WorldHost;
struct StoredWorld;

absl::Status WorldDeleted(std::string_view name);

// Told on a world's strand what becomes of it.
class WorldWatcher {
 public:
  virtual ~WorldWatcher() = default;

  // After each tick of a running world. In a paused one, soon after any change or RequestPublish;
  // several may merge.
  virtual void OnWorldChanged(WorldHost& host) = 0;

  // The world was deleted or has moved, or the server is stopping. The host then drops the watcher.
  virtual void OnWorldClosed(const absl::Status& why) = 0;

  // Whether a client would notice that.
  virtual bool has_audience() const { return true; }
};

// What it leaves out is kept.
struct ClockPatch {
  absl::Status Validate() const;

  std::optional<bool> paused;
  std::optional<double> pace;  // Seconds of world time in a second of wall time.
};

// A world at a glance.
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
  bool stored = false;
  std::string load_error;  // Of a world that is set aside.
};

// A world with its clock and its one writer, a strand. Commands and reads run on that strand,
// between ticks.
class WorldHost : public std::enable_shared_from_this<WorldHost> {
 public:
  using Task = server::Task;
  using Done = absl::AnyInvocable<void(absl::Status)>;

  // It starts paused. `workers` and `models` outlive its tasks.
  WorldHost(std::string name, const WorldOptions& options, std::unique_ptr<Contacts> contacts,
            std::unique_ptr<Strand> strand, Workers& workers, const ModelLibrary& models);
  ~WorldHost();

  // At most one of these, before any task is posted.

  void StartAt(uint64_t tick);
  // Takes up a stored world where it stood, and goes on storing it. With a `tenure`, it closes when
  // that ends, before it does anything more.
  absl::Status Resume(Archive& archive, StoredWorld stored, std::shared_ptr<const Tenure> tenure);
  // Stands in for a stored world that cannot be loaded: it is closed from the start.
  void SetAside(const absl::Status& why);

  // These are safe from any thread.

  // The host lives until a posted task has run. Tasks still run after the world has closed.
  void Post(Task task);
  // The same after a delay, unless the world closes first.
  void PostAfter(WallClock::duration delay, Task task);

  // Starts something on the strand, and waits for how it ends. Not from any strand.
  absl::Status Await(absl::AnyInvocable<void(Done)> start);

  const std::string& name() const { return name_; }
  uint64_t incarnation() const { return incarnation_; }
  // How many posted tasks have not yet run.
  size_t backlog() const { return backlog_; }
  // As of the last change.
  WorldSummary Summary() const;
  // Whether its tenure is over, or it has closed to move.
  bool departed() const;
  // How long its tasks and ticks have taken in all.
  WallClock::duration busy_time() const { return WallClock::duration(busy_time_); }
  // Whether any watcher has an audience.
  bool watched() const { return watched_; }

  // The rest belong to the strand.

  const World& world() const { return world_; }
  bool paused() const { return paused_; }
  double pace() const { return pace_; }
  bool closed() const { return closed_.has_value(); }
  // OK, or why the world has closed.
  absl::Status status() const { return closed_.value_or(absl::OkStatus()); }

  // A batch with the `request_id` of a recent one gets that one's receipt instead. A caller that
  // brings its `own` receipts leaves the world's be, and nothing of them is stored.
  absl::StatusOr<Receipt> Apply(std::span<const Command> commands,
                                const std::string& request_id = "", Receipts* own = nullptr);
  void Rebind(const ModelRef& model);

  // `patch` is valid.
  void SetClock(const ClockPatch& patch);
  // Advances a paused world tick by tick. A long run lets other tasks in between.
  void Step(uint64_t ticks, Done done);

  // Stores the world, as it is now and from now on.
  void StartStoring(Archive& archive);
  // OK, or why requests to change the world are refused for now. Avatars still come and go.
  absl::Status writable() const;
  // Calls `done` once every change so far is durable, or has failed to be. At once, if the world is
  // not stored.
  void WhenDurable(Done done);
  // As Journal's.
  void Flush(Done done);
  // 0 if the world is not stored.
  uint64_t durable_revision() const;
  // Takes the world out of the store and closes it. After a failure it goes on as before.
  void Delete(Done done);

  // Both are safe inside a watcher's call. The host keeps a watcher alive.
  void Watch(std::shared_ptr<WorldWatcher> watcher);
  void Unwatch(const WorldWatcher* watcher);

  // Has the watchers called soon, even though the world is paused and has not changed.
  void RequestPublish();

  void Close(const absl::Status& why);

 private:
  void Run(absl::FunctionRef<void()> task);
  void AwaitTick();
  void RunDueTick();
  void Advance(uint64_t ticks);
  void Changed(std::span<const EntityId> touched = {});
  void Summarize();
  void Publish();

  const std::string name_;
  const uint64_t incarnation_;
  const std::unique_ptr<Strand> strand_;
  const ModelLibrary& models_;
  std::shared_ptr<const Tenure> tenure_;  // Null unless servers share the store.
  std::atomic<size_t> backlog_ = 0;
  std::atomic<WallClock::rep> busy_time_ = 0;
  std::atomic<bool> watched_ = false;
  std::atomic<bool> moved_ = false;

  World world_;
  std::unique_ptr<Contacts> contacts_;
  bool contacts_ok_ = true;  // So that a lasting failure is logged once.
  Receipts receipts_;
  std::unique_ptr<Journal> journal_;  // Null unless the world is stored.

  bool paused_ = true;
  double pace_ = 1;
  TickSchedule schedule_;
  uint64_t skipped_ticks_ = 0;

  std::vector<std::shared_ptr<WorldWatcher>> watchers_;  // Null where one has left.
  bool publish_requested_ = false;
  std::optional<absl::Status> closed_;

  mutable std::mutex summary_mutex_;
  WorldSummary summary_;
};

}  // namespace orrery::server
