#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/status/statusor.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

#include "server/access/rate_limiter.h"

namespace orrery::server {

// What a caller holds for a while, and a server has only so many of.
enum class Resource : uint8_t { kCalls, kSessions, kStreams, kStreamViewers, kExports, kDownloads };
inline constexpr size_t kResourceCount = 6;

// A share of a limit, which is free again when the last copy is gone.
using Permit = std::shared_ptr<void>;

// Limits what each caller holds at once, and how often it calls. Admins are not counted here, and
// the other callers together get a little less than the server has, so admins always find room.
// Thread-safe. It must be owned by a shared_ptr, because permits may outlive its owner.
class Quotas : public std::enable_shared_from_this<Quotas> {
 public:
  struct Limit {
    size_t of_server = 0;  // Such as --max-sessions.
    size_t of_caller = 0;  // Such as --max-caller-sessions. 0 is a fixed part of `of_server`.
  };

  struct Options {
    Limit& operator[](Resource resource) { return limits[static_cast<size_t>(resource)]; }

    std::array<Limit, kResourceCount> limits;
    double requests_per_second = 20'000;  // --max-caller-rate
  };

  explicit Quotas(const Options& options);

  // Takes one of `resource` for `caller`, which is a CallerName. All permits with the same
  // non-empty `key` count as one, as the viewers of one picture stream do.
  absl::StatusOr<Permit> Take(const std::string& caller, Resource resource,
                              const std::string& key = "");

  RateLimiter& rate() { return rate_; }

 private:
  // How many of one resource are held.
  class Usage {
   public:
    size_t count() const { return without_key_ + permits_by_key_.size(); }
    bool HasRoom(const std::string& key, size_t limit) const {
      return count() < limit || permits_by_key_.contains(key);
    }
    void Add(const std::string& key);
    void Remove(const std::string& key);

   private:
    size_t without_key_ = 0;
    absl::flat_hash_map<std::string, size_t> permits_by_key_;
  };

  struct Account {
    size_t caller_limit = 0;
    size_t total_limit = 0;
    Usage total;
    absl::flat_hash_map<std::string, Usage> by_caller;  // Only those that hold something.
  };

  void GiveBack(const std::string& caller, Account& account, const std::string& key);

  RateLimiter rate_;
  std::mutex mutex_;
  std::array<Account, kResourceCount> accounts_;
};

}  // namespace orrery::server
