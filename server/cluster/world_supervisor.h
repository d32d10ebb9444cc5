#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "server/cluster/heartbeat.h"
#include "server/host/worlds/worlds.h"
#include "server/store/postgres/lease_table.h"

namespace orrery::server {

class SharedModels;

// Keeps the worlds that this pod runs in step with the leases that it has. It belongs to a strand,
// and loads worlds on threads of its own.
class WorldSupervisor {
 public:
  // `wake` asks for another Reconcile soon.
  WorldSupervisor(LeaseTable& lease_table, const Heartbeat& heartbeat, Worlds& worlds,
                  SharedModels& models, Strand& strand, std::function<void()> wake);

  // While it is not open, it takes no worlds and hands over those that it has.
  void SetOpen(bool open) { open_ = open; }
  // `state` has just been read, on the strand. `assignments` gives a pod for each world that has no
  // owner.
  void Reconcile(const ClusterState& state, const std::map<std::string, PodId>& assignments);

  bool idle() const { return owned_.empty(); }

 private:
  // A world that this pod has claimed, and has not yet finished storing and releasing.
  struct OwnedWorld {
    enum class Stage {
      kLoading,
      kBackingOff,  // It failed to load, and is not tried again at once.
      kServing,
      kUnstored,  // It has closed, and its last changes are only in memory.
      kStoring,
      kStored,
    };

    WorldKey key;
    double load = 0;  // As the previous owner reported it.
    Stage stage = Stage::kLoading;
    WallClock::time_point since;  // When it loaded, or failed to.
    std::shared_ptr<WorldHost> host;
    bool moving = false;  // It was chosen to move to a lighter pod.

    double busy = 0;  // The share of the time that its strand runs, smoothed.
    WallClock::duration busy_time{};
    WallClock::time_point measured;
  };

  void ClaimAssigned(const ClusterState& state, const std::map<std::string, PodId>& assignments);
  void Load(OwnedWorld& owned, std::shared_ptr<const LeaseTerm> lease_term);
  void OnLoaded(OwnedWorld& owned, absl::StatusOr<std::shared_ptr<WorldHost>> host);
  // Returns false once the world can be forgotten. `lease` is null if the world is another pod's,
  // or was deleted.
  bool Reconcile(OwnedWorld& owned, const ClusterState::Lease* lease);
  bool MayStay(const OwnedWorld& owned) const;
  void ReportLoad(OwnedWorld& owned, const ClusterState::Lease& lease);
  void StopServing(OwnedWorld& owned);
  void StoreLastChanges(OwnedWorld& owned);
  void Rebalance(const ClusterState& state);
  // Returns a callback, to be called once on any thread, that runs `then` on the strand.
  template <typename Then>
  auto OnStrand(Then then) {
    return [this, hold = strand_.Hold(), then = std::move(then)](auto result) mutable {
      strand_.Post([then = std::move(then), result = std::move(result)]() mutable {
        then(std::move(result));
      });
    };
  }

  LeaseTable& lease_table_;
  const Heartbeat& heartbeat_;
  Worlds& worlds_;
  SharedModels& models_;
  Strand& strand_;
  const std::function<void()> wake_;

  bool open_ = false;
  std::map<std::string, OwnedWorld> owned_;
  WallClock::time_point last_rebalance_;

  std::unique_ptr<EventLoop> loaders_;
};

}  // namespace orrery::server
