#pragma once

#include <absl/functional/any_invocable.h>
#include <absl/status/status.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/host/archive/archive.h"
#include "server/host/worlds/first_entry.h"
#include "server/host/worlds/ownership.h"
#include "server/host/worlds/world_clock.h"
#include "server/host/worlds/world_strand.h"
#include "server/metrics/metrics.h"

namespace orrery::server {

// Writes one world's changes to the store. It belongs to that world's strand. Until it is started
// the world is in memory only, and every change counts as durable at once.
//
// There is no queue of changes. One entry at a time is on its way to the disk, and whatever happens
// meanwhile makes up the next. So the stored world is always a state that the world really had, and
// a slow disk costs no more memory than a fast one.
class Journal {
 public:
  using Done = absl::AnyInvocable<void(absl::Status)>;  // Called on the strand.

  // The references outlive it. If the store says that another server has claimed the world, the
  // journal marks `ownership` as lost.
  Journal(std::string name, World& world, History& history, const WorldClock& clock,
          const Receipts& receipts, WorldStrand& strand, Ownership& ownership);
  ~Journal();

  // Call at most one of these. The first is for a world that the store does not have yet, and the
  // second for one that has just been restored from `log`.
  void StartNew(Archive& archive, uint64_t incarnation);
  void StartRestored(Archive& archive, std::shared_ptr<WorldLog> log);

  bool started() const { return archive_ != nullptr; }
  // OK, or why requests to change the world are refused for now. Avatars still come and go.
  absl::Status writable() const;
  // Null until it is started.
  const std::shared_ptr<WorldLog>& log() const { return log_; }
  // 0 if the world is not stored.
  uint64_t durable_revision() const { return durable_revision_; }

  // Notes a change, which is stored within about a second even if nobody waits for it.
  void Note(std::span<const EntityId> touched);
  void Note(const std::string& request_id, const Receipt& receipt);

  // Calls `done` once all that has been noted is durable, or has failed to be.
  void WhenDurable(Done done);

  // Like WhenDurable, but after a failure it tries again at once, and `done` gets the store's own
  // status. ABORTED is final: another server has the world.
  void Flush(Done done);

  // Takes the world out of the store. After a failure the journal goes on as before.
  void Erase(Done done);

  // Stores the world exactly as it stands, for the last time.
  void Close();

 private:
  void Start(Archive& archive, std::shared_ptr<WorldLog> log);
  // Sends the archive the next request, if one is due and none is in flight.
  void SendNextRequest();
  WorldHeader CurrentHeader() const;
  std::optional<HistoryChanges> TakeHistory();
  void ContinueFirstEntry();
  void Append(Changes changes);
  // Marks a request as in flight, and returns a callback that runs `handler` on the strand.
  Archive::Done BeginRequest(void (Journal::*handler)(const absl::Status&));
  void OnCommitted(const absl::Status& status);
  void OnSuperseded(const absl::Status& status);
  void OnErased(const absl::Status& status);
  void End(const absl::Status& why);
  void SetFailure(const absl::Status& status);
  void SchedulePeriodicFlush();
  void FlushPeriodically();
  EntityId IdsToReserve() const;

  const std::string name_;
  World& world_;
  History& history_;
  const WorldClock& clock_;
  const Receipts& receipts_;
  WorldStrand& strand_;
  Ownership& ownership_;

  Archive* archive_ = nullptr;  // Null until it is started.
  std::shared_ptr<WorldLog> log_;
  ChangeTracker tracker_;
  bool needs_first_entry_ = false;
  std::optional<FirstEntry> first_entry_;  // While it is being copied.

  bool unwritten_ = true;   // Something has been noted that no entry holds.
  bool due_ = false;        // The next entry, or the next retry, should not wait.
  bool in_flight_ = false;  // A request is being prepared, or awaits the archive.
  bool closed_ = false;
  absl::Status ended_;  // Not OK once the stored world is erased, or is another server's.
  int unstored_periods_ = 0;

  WorldHeader sent_;                  // The header of the latest entry.
  uint64_t sent_clock_segments_ = 0;  // As ClockMap::added counts them.
  uint64_t durable_revision_ = 0;
  absl::Status failure_;  // Why the latest entry has not committed.
  std::optional<Counted> counted_as_unwritable_;

  // The callers that wait for the entry in flight, for the entry after it, and for Erase.
  std::vector<Done> awaiting_sent_;
  std::vector<Done> awaiting_next_;
  std::vector<Done> awaiting_erasure_;
};

}  // namespace orrery::server
