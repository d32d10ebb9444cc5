#include <future>

#include "server/host/archive/archive.h"
#include "server/host/models/model_library.h"
#include "server/host/worlds/worlds.h"
#include "server/log/log.h"
#include "server/metrics/metrics.h"
#include "sim/base/error.h"

namespace orrery::server {

absl::Status Worlds::Load() {
  if (!archive_) return absl::OkStatus();
  ORRERY_ASSIGN_OR_RETURN(const std::vector<WorldKey> keys, archive_->store().ListWorlds());
  for (const WorldKey& key : keys) {
    absl::StatusOr<std::shared_ptr<WorldHost>> host = Resume(key);
    if (!host.ok()) {
      SetAside(key, host.status());
      continue;
    }
    const std::lock_guard lock(mutex_);
    hosts_.emplace(key.name, *std::move(host));
  }

  // A world can spawn nothing until it has reserved ids. One that fails to is there to be read.
  const auto reserved = std::make_shared<std::promise<void>>();
  const std::future<void> all_reserved = reserved->get_future();
  VisitAll([](WorldHost& host,
              const Pending& pending) { host.WhenDurable([pending](const absl::Status&) {}); },
           [reserved] { reserved->set_value(); });
  all_reserved.wait();
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<WorldHost>> Worlds::Resume(const WorldKey& key) {
  const auto find_model = [&](std::string_view name) { return models_.Find(name); };
  ORRERY_ASSIGN_OR_RETURN(StoredWorld stored, archive_->Load(key, find_model));
  const size_t entities = stored.state.members.size();
  const uint64_t tick = stored.state.tick;
  std::shared_ptr<WorldHost> host = NewHost(key.name, stored.tick_hz, stored.octree);
  ORRERY_RETURN_IF_ERROR(host->Resume(*archive_, std::move(stored)));
  LogInfo("resumed world %s at tick %d, with %d entities", Quoted(key.name), tick, entities);
  return host;
}

void Worlds::SetAside(const WorldKey& key, const absl::Status& cause) {
  const absl::Status why = FailedPrecondition(
      "WORLD_SET_ASIDE",
      "world %s is set aside, because it cannot be loaded: %s. Mend that and restart, or delete it",
      Quoted(key.name), cause.message());
  LogError("%s", why.message());
  std::shared_ptr<WorldHost> host = NewHost(key.name, NewWorld().tick_hz, options_.octree);
  host->SetAside(why);
  const std::lock_guard lock(mutex_);
  hosts_.emplace(key.name, std::move(host));
  set_aside_ids_[key.name] = key.id;
  Metrics().set_aside_worlds.Increment();
}

absl::Status Worlds::DeleteSetAside(const WorldHost& host) {
  std::unique_lock lock(mutex_);
  const auto found = set_aside_ids_.find(host.name());
  if (found == set_aside_ids_.end()) return absl::OkStatus();
  const WorldKey key{host.name(), found->second};
  lock.unlock();
  ORRERY_RETURN_IF_ERROR(archive_->store().DeleteWorld(key));
  lock.lock();
  if (set_aside_ids_.erase(key.name) != 0) Metrics().set_aside_worlds.Decrement();
  return absl::OkStatus();
}

}  // namespace orrery::server
