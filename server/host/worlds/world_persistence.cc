#include "server/host/worlds/world_persistence.h"

#include <future>
#include <utility>

#include "server/host/archive/archive.h"
#include "server/host/models/model_library.h"
#include "server/host/worlds/journal.h"
#include "server/host/worlds/world_errors.h"
#include "server/log/log.h"
#include "server/metrics/metrics.h"
#include "sim/base/error.h"

namespace orrery::server {

WorldPersistence::WorldPersistence(const HostingOptions& options, Store* store,
                                   const ModelLibrary& models, const HostFactory& factory,
                                   WorldRegistry& registry)
    : options_(options),
      models_(models),
      factory_(factory),
      registry_(registry),
      archive_(store ? std::make_unique<Archive>(*store, options.compact_log_bytes, options.history)
                     : nullptr) {}

WorldPersistence::~WorldPersistence() = default;

absl::Status WorldPersistence::LoadAll() {
  if (!archive_ || options_.shared) return absl::OkStatus();
  ORRERY_ASSIGN_OR_RETURN(const std::vector<WorldKey> keys, archive_->store().ListWorlds());
  for (const WorldKey& key : keys) {
    if (const absl::StatusOr<Loaded> loaded = Load(key, nullptr); loaded.ok()) {
      registry_.Put(loaded->host);
    } else {
      SetAside(key, loaded.status());
    }
  }

  // A world can spawn nothing until its next entry has reserved ids, so wait for those entries. A
  // world whose entry fails can still be read.
  const auto reserved = std::make_shared<std::promise<void>>();
  const std::future<void> all_reserved = reserved->get_future();
  const auto reserve = [](WorldHost& host, const WorldRegistry::Pending& pending) {
    host.journal().WhenDurable([pending](const absl::Status&) {});
  };
  registry_.VisitAll(reserve, [reserved] { reserved->set_value(); });
  all_reserved.wait();
  return absl::OkStatus();
}

absl::StatusOr<WorldPersistence::Loaded> WorldPersistence::Load(
    const WorldKey& key, std::shared_ptr<const LeaseTerm> lease_term) {
  Loaded loaded;
  const auto find_model = [&](std::string_view name) {
    absl::StatusOr<ModelRef> model = models_.Find(name);
    if (model.ok()) loaded.models.insert(*model);
    return model;
  };
  ORRERY_ASSIGN_OR_RETURN(StoredWorld stored, archive_->Load(key, find_model, options_.threads));
  for (const ModelRef& copy : stored.history.copies) models_.earlier_revisions().Add(copy);
  const size_t entities = stored.state.entities.size();
  const uint64_t tick = stored.state.tick;
  loaded.host = factory_.CreateBlank(key.name, stored.options);
  ORRERY_RETURN_IF_ERROR(loaded.host->Resume(*archive_, std::move(stored), std::move(lease_term)));
  LogInfo("resumed world %s at tick %d, with %d entities", Quoted(key.name), tick, entities);
  return loaded;
}

std::shared_ptr<WorldHost> WorldPersistence::SetAside(const WorldKey& key,
                                                      const absl::Status& cause) {
  const absl::Status why = FailedPrecondition(
      "WORLD_SET_ASIDE", "world %s is set aside, because it cannot be loaded: %s. %s, or delete it",
      Quoted(key.name), cause.message(), options_.shared ? "Mend that" : "Mend that and restart");
  LogError("%s", why.message());
  std::shared_ptr<WorldHost> host = factory_.CreateBlank(key.name, {.octree = options_.octree});
  host->SetAside(why);
  {
    const std::lock_guard lock(mutex_);
    set_aside_[key.name] = key;
  }
  Metrics().set_aside_worlds.Increment();
  registry_.Put(host);
  return host;
}

void WorldPersistence::OnCreated(WorldHost& host) {
  const std::lock_guard lock(mutex_);
  if (deferred_.erase(host.name()) == 0 && archive_) {
    host.Post([this, &host] { host.StartStoring(*archive_); });
  }
}

void WorldPersistence::DeferStoring(std::string name) {
  const std::lock_guard lock(mutex_);
  deferred_.insert(std::move(name));
}

bool WorldPersistence::IsDeferred(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  return deferred_.contains(name);
}

absl::Status WorldPersistence::StoreDeferred(std::string_view name) {
  if (!archive_) return absl::OkStatus();
  ORRERY_ASSIGN_OR_RETURN(const std::shared_ptr<WorldHost> host, registry_.Find(name));
  if (options_.shared) {
    Unload(*host);
    return StoreAndClose(*host);
  }
  return host->Await([&](WorldHost::Done done) {
    host->StartStoring(*archive_);
    host->journal().WhenDurable(std::move(done));
  });
}

absl::Status WorldPersistence::CreateInStore(const NewWorld& world) {
  ORRERY_RETURN_IF_ERROR(factory_.Validate(world));
  ORRERY_RETURN_IF_ERROR(StoreAndClose(*factory_.Create(world)));
  LogInfo("created world %s, at %g Hz", Quoted(world.name), world.options.tick_hz);
  return absl::OkStatus();
}

absl::Status WorldPersistence::Delete(WorldHost& host) {
  if (host.Summary().load_error.empty()) {
    ORRERY_RETURN_IF_ERROR(host.Await([&](WorldHost::Done done) { host.Delete(std::move(done)); }));
  } else {
    ORRERY_RETURN_IF_ERROR(DeleteSetAside(host.name()));
  }
  Unload(host);
  return absl::OkStatus();
}

void WorldPersistence::Unload(const WorldHost& host) {
  if (!registry_.Remove(host)) return;
  const std::lock_guard lock(mutex_);
  if (set_aside_.erase(host.name()) != 0) Metrics().set_aside_worlds.Decrement();
}

// The host writes one entry, which holds the whole world.
absl::Status WorldPersistence::StoreAndClose(WorldHost& host) {
  return host.Await([&](WorldHost::Done done) {
    host.StartStoring(*archive_);
    host.Close(WorldMoved(host.name()));
    host.journal().Flush(std::move(done));
  });
}

absl::Status WorldPersistence::DeleteSetAside(const std::string& name) {
  std::unique_lock lock(mutex_);
  const auto found = set_aside_.find(name);
  if (found == set_aside_.end()) return options_.shared ? WorldMoved(name) : absl::OkStatus();
  const WorldKey key = found->second;
  lock.unlock();
  const absl::Status status = archive_->store().DeleteWorld(key);
  return absl::IsAborted(status) ? WorldMoved(name) : status;
}

}  // namespace orrery::server
