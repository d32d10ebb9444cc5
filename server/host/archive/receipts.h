#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "sim/rules/cut.h"
#include "sim/world/entities/entity.h"

namespace orrery::server {

// The result of a batch of commands.
struct Receipt {
  uint64_t revision = 0;
  uint64_t tick = 0;
  double time = 0;
  std::vector<EntityId> spawned;
  std::vector<Cut> cuts;  // Only a session's batch has any, and its receipt is never stored.
};

// The receipts of a world's latest batches by request id, so that a retry is answered and not
// applied.
class Receipts {
 public:
  static constexpr size_t kMaxIdBytes = 128;
  static constexpr size_t kMaxCount = 10'000;
  static constexpr size_t kMaxSpawned = 1'000'000;

  Receipts() = default;
  explicit Receipts(size_t max_count) : max_count_(max_count) {}

  const Receipt* Find(const std::string& request_id) const {
    const auto found = by_id_.find(request_id);
    return found != by_id_.end() ? &found->second : nullptr;
  }

  // Oldest first.
  const std::deque<std::string>& request_ids() const { return order_; }

  void Add(const std::string& request_id, const Receipt& receipt) {
    if (by_id_.contains(request_id)) return;
    while (order_.size() >= max_count_ || spawned_ > kMaxSpawned) {
      spawned_ -= by_id_.extract(order_.front()).mapped().spawned.size();
      order_.pop_front();
    }
    by_id_.emplace(request_id, receipt);
    order_.push_back(request_id);
    spawned_ += receipt.spawned.size();
  }

 private:
  size_t max_count_ = kMaxCount;
  absl::flat_hash_map<std::string, Receipt> by_id_;
  std::deque<std::string> order_;
  size_t spawned_ = 0;
};

}  // namespace orrery::server
