#include "server/access/quotas.h"

#include "sim/base/error.h"

namespace orrery::server {
namespace {

struct ResourceInfo {
  const char* plural;
  const char* flag;  // It follows "--max-" for the server, and "--max-caller-" for one caller.
  const char* reason_when_full;
  size_t default_divisor;  // By default one caller may hold the server's limit divided by this.
};

// In the order of Resource.
constexpr std::array<ResourceInfo, kResourceCount> kResources = {{
    {"open calls", "calls", "TOO_MANY_CALLS", 4},
    {"sessions", "sessions", "TOO_MANY_SESSIONS", 4},
    {"different picture streams", "streams", "TOO_MANY_STREAMS", 2},
    {"viewers of picture streams", "stream-viewers", "TOO_MANY_VIEWERS", 2},
    {"exports", "exports", "TOO_MANY_EXPORTS", 2},
    {"downloads", "downloads", "TOO_MANY_DOWNLOADS", 2},
}};

size_t DivideRoundingUp(size_t number, size_t divisor) { return (number + divisor - 1) / divisor; }

// A hundredth, unless that would leave the other callers nothing.
size_t ReservedForAdmins(size_t limit) { return limit > 1 ? DivideRoundingUp(limit, 100) : 0; }

}  // namespace

void Quotas::Usage::Add(const std::string& key) {
  ++(key.empty() ? without_key_ : permits_by_key_[key]);
}

void Quotas::Usage::Remove(const std::string& key) {
  if (key.empty()) {
    --without_key_;
  } else if (--permits_by_key_[key] == 0) {
    permits_by_key_.erase(key);
  }
}

Quotas::Quotas(const Options& options) : rate_(options.requests_per_second) {
  for (size_t i = 0; i < kResourceCount; ++i) {
    const auto [of_server, of_caller] = options.limits[i];
    accounts_[i].caller_limit =
        of_caller != 0 ? of_caller : DivideRoundingUp(of_server, kResources[i].default_divisor);
    accounts_[i].total_limit = of_server - ReservedForAdmins(of_server);
  }
}

absl::StatusOr<Permit> Quotas::Take(const std::string& caller, Resource resource,
                                    const std::string& key) {
  const ResourceInfo& info = kResources[static_cast<size_t>(resource)];
  Account& account = accounts_[static_cast<size_t>(resource)];
  {
    const std::lock_guard lock(mutex_);
    const auto own = account.by_caller.find(caller);
    if (own != account.by_caller.end() && !own->second.HasRoom(key, account.caller_limit)) {
      return ResourceExhausted("QUOTA_EXCEEDED",
                               "this caller already has %d %s; end one, or raise --max-caller-%s",
                               account.caller_limit, info.plural, info.flag);
    }
    if (!account.total.HasRoom(key, account.total_limit)) {
      return ResourceExhausted(
          info.reason_when_full,
          "the server has %d %s, and keeps any more for admins; try again, or raise --max-%s",
          account.total_limit, info.plural, info.flag);
    }
    account.by_caller[caller].Add(key);
    account.total.Add(key);
  }
  return Permit(&account, [self = shared_from_this(), caller, key](Account* taken_from) {
    self->GiveBack(caller, *taken_from, key);
  });
}

void Quotas::GiveBack(const std::string& caller, Account& account, const std::string& key) {
  const std::lock_guard lock(mutex_);
  account.total.Remove(key);
  const auto own = account.by_caller.find(caller);
  own->second.Remove(key);
  if (own->second.count() == 0) account.by_caller.erase(own);
}

}  // namespace orrery::server
