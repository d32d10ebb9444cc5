// How worlds come from the store, and go to it.

#include <future>

#include "server/host/archive/archive.h"
#include "server/host/models/model_library.h"
#include "server/host/worlds/tenure.h"
#include "server/host/worlds/worlds.h"
#include "server/log/log.h"
#include "server/metrics/metrics.h"
#include "sim/base/error.h"

namespace orrery::server {

absl::Status Worlds::Load() {
  if (!archive_ || options_.shared) return absl::OkStatus();
  ORRERY_ASSIGN_OR_RETURN(const std::vector<WorldKey> keys, archive_->store().ListWorlds());
  for (const WorldKey& key : keys) {
    std::set<ModelRef> models;
    absl::StatusOr<std::shared_ptr<WorldHost>> host = Resume(key, nullptr, models);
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

absl::Status Worlds::StoreWithheld(std::string_view name) {
  if (!archive_) return absl::OkStatus();
  ORRERY_ASSIGN_OR_RETURN(const std::shared_ptr<WorldHost> host, Find(name));
  if (options_.shared) {
    Remove(*host);
    return StoreAndClose(*host);
  }
  return host->Await([&](WorldHost::Done done) {
    host->StartStoring(*archive_);
    host->WhenDurable(std::move(done));
  });
}

absl::Status Worlds::Found(const NewWorld& world) {
  ORRERY_RETURN_IF_ERROR(Validate(world));
  ORRERY_RETURN_IF_ERROR(StoreAndClose(*NewHost(world)));
  LogInfo("created world %s, at %g Hz", Quoted(world.name), world.tick_hz);
  return absl::OkStatus();
}

void Worlds::Adopt(const WorldKey& key, std::shared_ptr<const Tenure> tenure, Adopted done) {
  std::set<ModelRef> models;
  const absl::StatusOr<std::shared_ptr<WorldHost>> host = Resume(key, std::move(tenure), models);
  const absl::Status& status = host.status();
  if (absl::IsUnavailable(status) || ReasonOf(status) == "WORLD_NOT_FOUND") return done(status);
  if (!status.ok()) return done(SetAside(key, status));

  auto conclude = [this, host = *host, models = std::move(models),
                   done = std::move(done)](const absl::Status& reserved) mutable {
    if (!reserved.ok()) {
      Dismiss(*host);
      return done(reserved);
    }
    RunAside([this, host, models = std::move(models), done = std::move(done)]() mutable {
      Admit(host, models);
      done(host);
    });
  };
  (*host)->Post([&host = **host, conclude = std::move(conclude)]() mutable {
    host.Flush(std::move(conclude));
  });
}

void Worlds::Admit(const std::shared_ptr<WorldHost>& host, const std::set<ModelRef>& models) {
  {
    const std::lock_guard lock(mutex_);
    hosts_[host->name()] = host;
    if (closed_) host->Post([host] { host->Close(WorldMoved(host->name())); });
  }
  // It was not here to be told of a model that was replaced while it loaded.
  for (const ModelRef& model : models) {
    const ModelRef latest = models_.Find(model->name).value_or(model);
    if (latest != model) host->Post([host, latest] { host->Rebind(latest); });
  }
}

void Worlds::Dismiss(WorldHost& host) {
  host.Post([&host] { host.Close(WorldMoved(host.name())); });
  Remove(host);
}

absl::StatusOr<std::shared_ptr<WorldHost>> Worlds::Resume(const WorldKey& key,
                                                          std::shared_ptr<const Tenure> tenure,
                                                          std::set<ModelRef>& models) {
  const auto find_model = [&](std::string_view name) {
    absl::StatusOr<ModelRef> model = models_.Find(name);
    if (model.ok()) models.insert(*model);
    return model;
  };
  ORRERY_ASSIGN_OR_RETURN(StoredWorld stored, archive_->Load(key, find_model));
  const size_t entities = stored.state.members.size();
  const uint64_t tick = stored.state.tick;
  std::shared_ptr<WorldHost> host = NewHost(key.name, stored.tick_hz, stored.octree);
  ORRERY_RETURN_IF_ERROR(host->Resume(*archive_, std::move(stored), std::move(tenure)));
  LogInfo("resumed world %s at tick %d, with %d entities", Quoted(key.name), tick, entities);
  return host;
}

std::shared_ptr<WorldHost> Worlds::SetAside(const WorldKey& key, const absl::Status& cause) {
  const absl::Status why = FailedPrecondition(
      "WORLD_SET_ASIDE", "world %s is set aside, because it cannot be loaded: %s. %s, or delete it",
      Quoted(key.name), cause.message(), options_.shared ? "Mend that" : "Mend that and restart");
  LogError("%s", why.message());
  std::shared_ptr<WorldHost> host = NewHost(key.name, NewWorld().tick_hz, options_.octree);
  host->SetAside(why);
  const std::lock_guard lock(mutex_);
  hosts_[key.name] = host;
  set_aside_[key.name] = key;
  Metrics().set_aside_worlds.Increment();
  return host;
}

// The world's first entry is also the last that this host writes.
absl::Status Worlds::StoreAndClose(WorldHost& host) {
  return host.Await([&](WorldHost::Done done) {
    host.StartStoring(*archive_);
    host.Close(WorldMoved(host.name()));
    host.Flush(std::move(done));
  });
}

absl::Status Worlds::DeleteSetAside(const WorldHost& host) {
  std::unique_lock lock(mutex_);
  const auto found = set_aside_.find(host.name());
  if (found == set_aside_.end())
    return options_.shared ? WorldMoved(host.name()) : absl::OkStatus();
  const WorldKey key = found->second;
  lock.unlock();
  const absl::Status status = archive_->store().DeleteWorld(key);
  return absl::IsAborted(status) ? WorldMoved(key.name) : status;
}

}  // namespace orrery::server
