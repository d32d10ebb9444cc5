#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "server/host/worlds/ownership.h"
#include "server/store/postgres/lease_table.h"

namespace orrery::server {

// Renews this pod's leases, on a thread that does nothing else. Thread-safe.
//
// Leases expire by the database's clock. This pod measures its own lease term from just before it
// asked for the renewal, so the term always ends first, and no two clocks have to agree.
class Heartbeat {
 public:
  // `on_new_term` is called each time that a lease term begins, and must not block.
  Heartbeat(LeaseTable& lease_table, std::function<void()> on_new_term)
      : lease_table_(lease_table), on_new_term_(std::move(on_new_term)) {}

  // These block until the database has answered. A pod is open if it takes new worlds, which at
  // first it does not.
  absl::Status Start(std::string address);
  void SetOpen(bool open);
  void Stop() { thread_ = {}; }

  // The latest term, which may have expired.
  std::shared_ptr<const LeaseTerm> lease_term() const;
  // Whether the database has answered promptly for long enough that every live pod has renewed.
  // Only then may this pod evict others, so that the first pod back from an outage does not take
  // their worlds.
  bool steady() const;

 private:
  void Run(const std::stop_token& stop);
  absl::Status Renew();
  void RecordRenewal(WallClock::time_point asked, const absl::Status& status);

  LeaseTable& lease_table_;
  const std::function<void()> on_new_term_;

  std::mutex renewing_;
  std::string address_;
  bool open_ = false;
  bool failing_ = false;

  mutable std::mutex mutex_;
  std::shared_ptr<LeaseTerm> lease_term_ = std::make_shared<LeaseTerm>(WallClock::time_point());
  WallClock::time_point renewed_;
  WallClock::time_point prompt_since_;

  std::jthread thread_;
};

}  // namespace orrery::server
