#include "server/host/worlds/world_registry.h"

#include <utility>

#include "server/host/common/shutting_down.h"
#include "server/host/worlds/world_errors.h"

namespace orrery::server {

WorldRegistry::HostOrError WorldRegistry::Find(std::string_view name) const {
  const std::lock_guard lock(mutex_);
  const auto found = hosts_.find(name);
  if (found != hosts_.end()) return found->second;
  if (shared_ && !name.empty()) return WorldMoved(name);
  return closed_ ? ShuttingDown() : NoSuchWorld(name);
}

std::vector<WorldSummary> WorldRegistry::List(std::string_view after, size_t count) const {
  const std::lock_guard lock(mutex_);
  std::vector<WorldSummary> summaries;
  for (auto it = hosts_.upper_bound(after); it != hosts_.end() && summaries.size() < count; ++it) {
    summaries.push_back(it->second->Summary());
  }
  return summaries;
}

void WorldRegistry::VisitAll(const std::function<void(WorldHost&, const Pending& pending)>& visit,
                             std::function<void()> done) const {
  const Pending pending(nullptr, [done = std::move(done)](void*) { done(); });
  const std::lock_guard lock(mutex_);
  for (const auto& [name, host] : hosts_) {
    host->Post([world = host.get(), visit, pending] { visit(*world, pending); });
  }
}

WorldRegistry::HostOrError WorldRegistry::FindOrAdd(const std::string& name,
                                                    absl::FunctionRef<HostOrError(size_t)> create) {
  const std::lock_guard lock(mutex_);
  if (closed_) return ShuttingDown();
  if (const auto found = hosts_.find(name); found != hosts_.end()) return found->second;
  HostOrError host = create(hosts_.size());
  if (host.ok()) hosts_.emplace(name, *host);
  return host;
}

bool WorldRegistry::Put(const std::shared_ptr<WorldHost>& host) {
  const std::lock_guard lock(mutex_);
  if (!closed_) hosts_[host->name()] = host;
  return !closed_;
}

bool WorldRegistry::Remove(const WorldHost& host) {
  const std::lock_guard lock(mutex_);
  const auto found = hosts_.find(host.name());
  if (found == hosts_.end() || found->second.get() != &host) return false;
  hosts_.erase(found);
  return true;
}

void WorldRegistry::CloseAll() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  for (const auto& [name, host] : std::exchange(hosts_, {})) {
    host->Post([world = host.get()] { world->Close(ShuttingDown()); });
  }
}

}  // namespace orrery::server
