#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "server/host/worlds/tenure.h"
#include "server/store/postgres/ledger.h"

namespace orrery::server {

// Renews this pod's leases, on a thread that does nothing else. Thread-safe.
//
// The database's clock says when they expire. This pod counts from before it asked, by its own
// clock, so it always gives up first, and no two clocks have to agree.
class Heartbeat {
 public:
  // `on_new_tenure` is called each time that one begins, and must not block.
  Heartbeat(Ledger& ledger, std::function<void()> on_new_tenure)
      : ledger_(ledger), on_new_tenure_(std::move(on_new_tenure)) {}

  // These block until the database has answered. A pod starts closed to worlds.
  absl::Status Start(std::string address);
  void SetOpen(bool open);
  void Stop() { thread_ = {}; }

  // The latest, which may be over.
  std::shared_ptr<const Tenure> tenure() const;
  // Whether the database has answered promptly for long enough that any live pod has renewed. So
  // the first pod back from an outage takes nothing from the others.
  bool steady() const;

 private:
  void Run(const std::stop_token& stop);
  absl::Status Beat();
  void Note(WallClock::time_point asked, const absl::Status& status);
  WallClock::duration OfTerm(double share) const;

  Ledger& ledger_;
  const std::function<void()> on_new_tenure_;

  std::mutex beating_;
  std::string address_;
  bool open_ = false;
  bool failing_ = false;

  mutable std::mutex mutex_;
  std::shared_ptr<Tenure> tenure_ = std::make_shared<Tenure>(WallClock::time_point());
  WallClock::time_point renewed_;
  WallClock::time_point prompt_since_;

  std::jthread thread_;
};

}  // namespace orrery::server
