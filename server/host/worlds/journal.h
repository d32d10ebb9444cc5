#pragma once

#include <absl/functional/any_invocable.h>
#include <absl/status/status.h>

#include <memory>
#include <optional>
#include <vector>

#include "server/host/archive/archive.h"
#include "server/metrics/metrics.h"

namespace orrery::server {

class WorldHost;

// Keeps the store up with one world, from that world's strand.
//
// There is no queue of changes. One entry at a time is on its way to the disk, and whatever happens
// meanwhile makes up the next. So the stored world is always one that really stood, and a slow disk
// costs no more memory than a fast one.
class Journal {
 public:
  using Done = absl::AnyInvocable<void(absl::Status)>;  // Called on the strand.

  // `host` owns this, `world` and `strand`.
  Journal(WorldHost& host, World& world, Strand& strand, Archive& archive,
          std::shared_ptr<WorldLog> log, ChangeTracker tracker, uint64_t durable_revision);
  ~Journal();

  // OK, or why the world must refuse writes for now.
  absl::Status writable() const;
  uint64_t durable_revision() const { return durable_revision_; }

  // Notes a change, which is stored within about a second even if nobody waits for it.
  void Note(std::span<const EntityId> touched) {
    unwritten_ = true;
    tracker_.Note(touched);
  }
  void Note(const std::string& request_id, const Receipt& receipt) {
    tracker_.Note(request_id, receipt);
  }

  // Calls `done` once all that has been noted is durable, or has failed to be.
  void WhenDurable(Done done);

  // The same, but after a failure it tries again at once, and `done` gets the store's own verdict.
  // ABORTED is final: another server has the world.
  void Flush(Done done);

  // Takes the world out of the store. After a failure it goes on as before.
  void Erase(Done done);

  // Stores the world exactly as it stands, for the last time.
  void Close();

 private:
  void Proceed();
  Changes TakeChanges();
  // What to give the archive, to have `handler` called back on the strand.
  Archive::Done Await(void (Journal::*handler)(const absl::Status&));
  void OnCommitted(const absl::Status& status);
  void OnSuperseded(const absl::Status& status);
  void OnErased(const absl::Status& status);
  void End(const absl::Status& why);
  void SetFailure(const absl::Status& status);
  void AwaitRound();
  void OnRound();
  EntityId IdsToReserve() const;

  WorldHost& host_;
  World& world_;
  Strand& strand_;
  Archive& archive_;
  const std::shared_ptr<WorldLog> log_;
  ChangeTracker tracker_;

  bool unwritten_ = true;  // Something has been noted that no entry holds.
  bool due_ = false;       // The next entry, or the next try, should not wait.
  bool busy_ = false;      // The archive has a request of ours.
  bool closed_ = false;
  absl::Status ended_;  // Not OK once the stored world is erased, or is another server's.
  int quiet_rounds_ = 0;

  WorldHeader sent_;  // Of the latest entry.
  uint64_t durable_revision_;
  absl::Status failure_;  // Of that entry, until it commits.
  std::optional<Counted> counted_as_unwritable_;

  std::vector<Done> awaiting_sent_;
  std::vector<Done> awaiting_next_;
  std::vector<Done> awaiting_erasure_;
};

}  // namespace orrery::server
