#pragma once

#include <absl/functional/any_invocable.h>
#include <absl/status/statusor.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "server/host/archive/changes.h"
#include "server/host/common/event_loop.h"
#include "server/store/store.h"
#include "sim/history/history.h"

namespace orrery::server {

// The position and size of one world's log. Only the Archive uses its members.
struct WorldLog;

struct StoredWorld {
  WorldOptions options;  // Its limits are not stored.
  bool paused = false;
  double pace = 1;
  WorldState state;
  Receipts receipts;
  ClockMap clock_map;  // Its last segment is the downtime since the last entry.
  RestoredHistory history;
  std::vector<ModelRef> replacements;  // Revisions of models that its entities have yet to take.
  std::shared_ptr<WorldLog> log;
};

// The worlds' logs in a store. One thread commits together whatever has come from all of them since
// its last commit, and another compacts logs from the store alone, so neither takes a world's time.
//
// Any thread may call anything, but a log takes one request at a time.
class Archive {
 public:
  using Done = absl::AnyInvocable<void(absl::Status)>;  // Called on the committing thread.

  // A log is compacted once it is longer than both its checkpoint and `compact_log_bytes`.
  Archive(Store& store, size_t compact_log_bytes, const HistoryLimits& history_limits = {});
  // Finishes what has been submitted.
  ~Archive();

  Store& store() const { return store_; }

  // The store has the world once its first changes are committed.
  static std::shared_ptr<WorldLog> NewLog(WorldKey world);
  // What its history takes in the store.
  static size_t HistoryBytes(const WorldLog& log);
  // It blocks. A large world is decoded by up to `threads` threads, and any of them may call
  // `find_model`, but only one at a time.
  absl::StatusOr<StoredWorld> Load(const WorldKey& world, ModelLookup find_model,
                                   int threads = 1) const;

  // After a failure the log keeps the changes, and takes no others until Retry has succeeded.
  void Append(const std::shared_ptr<WorldLog>& log, Changes changes, Done done);
  void Retry(std::shared_ptr<WorldLog> log, Done done);
  void Delete(std::shared_ptr<WorldLog> log, Done done);

 private:
  struct Request {
    std::shared_ptr<WorldLog> log;
    Done done;
  };

  void CommitWaiting();
  // After an error, none of them has been answered.
  absl::Status Commit(std::span<Request> group);
  void Committed(const std::shared_ptr<WorldLog>& log);
  void Compact(WorldLog& log);

  Store& store_;
  const size_t compact_log_bytes_;
  const HistoryLimits history_limits_;
  std::atomic<bool> stopping_ = false;
  std::mutex mutex_;
  std::vector<Request> waiting_;

  // The threads come last, and the committer ends first, because it gives the compactor work.
  std::unique_ptr<EventLoop> compactor_;
  std::unique_ptr<EventLoop> committer_;
};

}  // namespace orrery::server
