#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "server/cluster/heartbeat.h"
#include "server/host/worlds/worlds.h"
#include "server/store/postgres/ledger.h"

namespace orrery::server {

class SharedModels;

// Keeps the worlds that this pod runs in step with the leases that it has. It belongs to a strand,
// and loads worlds on threads of its own.
class Steward {
 public:
  // `wake` asks for another Tend soon.
  Steward(Ledger& ledger, const Heartbeat& heartbeat, Worlds& worlds, SharedModels& models,
          Strand& strand, std::function<void()> wake);

  // Unless it is open, it hands over all that it has.
  void SetOpen(bool open) { open_ = open; }
  // `roster` was read on the strand, just now. `places` are those of its orphans.
  void Tend(const Roster& roster, const std::map<std::string, PodId>& places);

  bool idle() const { return charges_.empty(); }

 private:
  // A world that this pod has, or is about to have, or has just had.
  struct Charge {
    enum class Stage {
      kLoading,
      kResting,  // It failed to load, and is not tried again at once.
      kServing,
      kUnstored,  // It has closed, and its last changes are only in memory.
      kStoring,
      kStored,
    };

    WorldKey world;
    double load = 0;  // As it came.
    Stage stage = Stage::kLoading;
    WallClock::time_point since;  // When it loaded, or failed to.
    std::shared_ptr<WorldHost> host;
    bool surplus = false;

    double busy = 0;  // The share of the time that its strand runs, smoothed.
    WallClock::duration busy_time{};
    WallClock::time_point measured;
  };

  void TakeAll(const Roster& roster, const std::map<std::string, PodId>& places);
  void Load(Charge& charge, std::shared_ptr<const Tenure> tenure);
  void OnLoaded(Charge& charge, absl::StatusOr<std::shared_ptr<WorldHost>> host);
  // Returns whether it is still this pod's concern. `lease` is null if it is another's, or gone.
  bool Tend(Charge& charge, const Roster::Lease* lease);
  bool MayStay(const Charge& charge) const;
  void Report(Charge& charge, const Roster::Lease& lease);
  void Dismiss(Charge& charge);
  void StoreRest(Charge& charge);
  void Shed(const Roster& roster);
  // What to call once, on any thread, to have `then` run on the strand.
  template <typename Then>
  auto OnStrand(Then then) {
    return [this, hold = strand_.Hold(), then = std::move(then)](auto result) mutable {
      strand_.Post([then = std::move(then), result = std::move(result)]() mutable {
        then(std::move(result));
      });
    };
  }

  Ledger& ledger_;
  const Heartbeat& heartbeat_;
  Worlds& worlds_;
  SharedModels& models_;
  Strand& strand_;
  const std::function<void()> wake_;

  bool open_ = false;
  std::map<std::string, Charge> charges_;
  WallClock::time_point last_shed_;

  std::unique_ptr<EventLoop> loaders_;
};

}  // namespace orrery::server
