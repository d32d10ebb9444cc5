#include "server/host/archive/archive.h"

#include <optional>

#include "server/host/archive/entry_writer.h"
#include "server/host/archive/history_loader.h"
#include "server/host/archive/history_log.h"
#include "server/host/archive/replay.h"
#include "server/host/archive/restore.h"
#include "server/log/log.h"
#include "server/metrics/metrics.h"
#include "sim/base/error.h"

namespace orrery::server {

struct WorldLog {
  LogEntry next;                   // Its parts are empty unless it awaits a commit.
  std::optional<Changes> changes;  // What is yet to be encoded into those.
  size_t log_bytes = 0;            // Since the last compaction began.
  std::atomic<size_t> checkpoint_bytes = 0;
  std::atomic<bool> compacting = false;
  HistoryLog history;
  std::atomic<size_t> history_bytes = 0;
};

namespace {

constexpr std::chrono::milliseconds kPromptFailure(2500);

size_t SizeOf(const LogEntry& entry) {
  size_t bytes = 0;
  for (const std::string& part : entry.parts) bytes += StoredSize(part);
  return bytes;
}

absl::StatusOr<LogEntry> CheckpointOf(Store& store, const WorldKey& world) {
  ORRERY_ASSIGN_OR_RETURN(const Replay replay, Replay::Of(store, world));
  return replay.ToCheckpoint();
}

}  // namespace

Archive::Archive(Store& store, size_t compact_log_bytes, const HistoryLimits& history_limits)
    : store_(store),
      compact_log_bytes_(compact_log_bytes),
      history_limits_(history_limits),
      compactor_(EventLoop::Start(1)),
      committer_(EventLoop::Start(1)) {}

Archive::~Archive() { stopping_ = true; }

std::shared_ptr<WorldLog> Archive::NewLog(WorldKey world) {
  auto log = std::make_shared<WorldLog>();
  log->next = {.world = std::move(world), .sequence = 1};
  return log;
}

size_t Archive::HistoryBytes(const WorldLog& log) { return log.history_bytes; }

absl::StatusOr<StoredWorld> Archive::Load(const WorldKey& world, ModelLookup find_model,
                                          int threads) const {
  ORRERY_ASSIGN_OR_RETURN(const Replay replay, Replay::Of(store_, world));
  const std::shared_ptr<WorldLog> log = NewLog(world);
  log->next.sequence = replay.sequence + 1;
  log->log_bytes = replay.log_bytes;
  log->checkpoint_bytes = replay.checkpoint_bytes;
  HistoryModels models(store_, world, find_model);
  const auto find_for_entities = [&](std::string_view name) {
    return models.FindForEntities(replay.header, name);
  };
  ORRERY_ASSIGN_OR_RETURN(StoredWorld restored, Restore(replay, find_for_entities, threads));
  restored.replacements = models.replacements();
  ORRERY_ASSIGN_OR_RETURN(restored.history,
                          LoadHistory(store_, world, replay.header, restored.state, models,
                                      history_limits_.max_bytes, log->history));
  log->history_bytes = log->history.bytes();
  restored.log = log;
  return restored;
}

void Archive::Append(const std::shared_ptr<WorldLog>& log, Changes changes, Done done) {
  log->changes = std::move(changes);
  Retry(log, std::move(done));
}

void Archive::Retry(std::shared_ptr<WorldLog> log, Done done) {
  const std::lock_guard lock(mutex_);
  if (waiting_.empty()) committer_->Post([this] { CommitWaiting(); });
  waiting_.push_back({std::move(log), std::move(done)});
}

void Archive::Delete(std::shared_ptr<WorldLog> log, Done done) {
  committer_->Post([this, log = std::move(log), done = std::move(done)]() mutable {
    done(store_.DeleteWorld(log->next.world));
  });
}

void Archive::CommitWaiting() {
  std::vector<Request> group;
  {
    const std::lock_guard lock(mutex_);
    group.swap(waiting_);
  }
  const Timed timed(Metrics().commit_seconds);
  for (const Request& request : group) {
    if (const auto changes = std::exchange(request.log->changes, std::nullopt)) {
      request.log->next.parts = Encode(*changes);
      request.log->history.Prepare(changes->history, history_limits_.max_stored_bytes,
                                   request.log->next);
    }
  }
  WallClock::time_point asked = WallClock::now();
  absl::Status status = Commit(group);
  if (status.ok()) return;

  // One world's entry may be too much for the disk, where the others' would fit. But a store that
  // is slow to fail is not there at all, and is not waited for once for each world.
  for (Request& request : group) {
    if (status.ok() || (group.size() > 1 && WallClock::now() - asked < kPromptFailure)) {
      asked = WallClock::now();
      status = Commit({&request, 1});
    }
    if (!status.ok()) request.done(status);
  }
}

absl::Status Archive::Commit(std::span<Request> group) {
  std::vector<const LogEntry*> entries;
  entries.reserve(group.size());
  for (const Request& request : group) entries.push_back(&request.log->next);
  ORRERY_ASSIGN_OR_RETURN(const std::vector<absl::Status> verdicts, store_.Append(entries));
  for (size_t i = 0; i < group.size(); ++i) {
    if (verdicts[i].ok()) Committed(group[i].log);
    group[i].done(verdicts[i]);
  }
  return absl::OkStatus();
}

void Archive::Committed(const std::shared_ptr<WorldLog>& log) {
  if (log->next.sequence++ == 1) {
    log->checkpoint_bytes = SizeOf(log->next);
  } else {
    log->log_bytes += SizeOf(log->next);
  }
  log->next.parts.clear();
  log->next.history.clear();
  log->history_bytes = log->history.bytes();
  if (log->log_bytes <= std::max<size_t>(log->checkpoint_bytes, compact_log_bytes_) ||
      log->compacting.exchange(true)) {
    return;
  }
  log->log_bytes = 0;
  compactor_->Post([this, log] {
    if (!stopping_) Compact(*log);
    log->compacting = false;
  });
}

// A failed compaction only wastes space, and is tried again when the log has grown more.
void Archive::Compact(WorldLog& log) {
  const WorldKey& world = log.next.world;
  const absl::StatusOr<LogEntry> checkpoint = CheckpointOf(store_, world);
  absl::Status status = checkpoint.status();
  if (checkpoint.ok()) {
    status = store_.Compact(*checkpoint);
    log.checkpoint_bytes = SizeOf(*checkpoint);
  }
  if (status.ok()) {
    LogDebug("world %s: compacted its log", Quoted(world.name));
  } else if (!absl::IsNotFound(status) && !absl::IsAborted(status)) {  // Or it was deleted.
    LogWarning("world %s: cannot compact its log: %s", Quoted(world.name), status.message());
  }
}

}  // namespace orrery::server
