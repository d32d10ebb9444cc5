#include "server/host/worlds/worlds.h"

#include <utility>

#include "server/host/models/model_library.h"
#include "server/host/worlds/world_errors.h"
#include "server/log/log.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

absl::Status ReuseExisting(WorldHost& host, const NewWorld& wanted) {
  if (wanted.if_exists == IfExists::kFail) {
    return AlreadyExists("WORLD_EXISTS",
                         "there is already a world %s; choose another name, or set ifExists",
                         Quoted(wanted.name));
  }
  if (wanted.if_exists == IfExists::kUpdate) {
    host.Post([&host, clock = wanted.clock, history_seconds = wanted.history_seconds] {
      host.SetHistorySeconds(history_seconds);
      host.SetClock(clock);
    });
  }
  return absl::OkStatus();
}

}  // namespace

Worlds::Worlds(const ModelLibrary& models, const Options& options, Store* store)
    : models_(models),
      options_(options),
      threads_(options_),
      factory_(options_, threads_, models),
      registry_(options.shared),
      persistence_(options_, store, models, factory_, registry_),
      adoption_(persistence_, registry_, threads_, models),
      model_users_(registry_) {}

// NOLINTNEXTLINE(bugprone-exception-escape): every host is shared, so none throws bad_weak_ptr.
Worlds::~Worlds() {
  CloseAll();
  threads_.Join();
}

absl::Status Worlds::Create(const NewWorld& world) {
  ORRERY_RETURN_IF_ERROR(factory_.Validate(world));
  std::shared_ptr<WorldHost> created;
  const auto create = [&](size_t count) -> WorldRegistry::HostOrError {
    // In a shared store, only a world that is being seeded starts its life on this server.
    if (options_.shared && !persistence_.IsDeferred(world.name)) return WorldMoved(world.name);
    if (count >= options_.max_worlds) return TooManyWorlds(count);
    created = factory_.Create(world);
    persistence_.OnCreated(*created);
    return created;
  };
  ORRERY_ASSIGN_OR_RETURN(const auto host, registry_.FindOrAdd(world.name, create));
  if (host != created) return ReuseExisting(*host, world);
  LogInfo("created world %s, at %g Hz", Quoted(world.name), world.options.tick_hz);
  return absl::OkStatus();
}

absl::Status Worlds::Delete(std::string_view name) {
  ORRERY_ASSIGN_OR_RETURN(const std::shared_ptr<WorldHost> host, registry_.Find(name));
  ORRERY_RETURN_IF_ERROR(persistence_.Delete(*host));
  LogInfo("deleted world %s", Quoted(name));
  return absl::OkStatus();
}

bool Worlds::Contains(std::string_view name) const {
  const WorldRegistry::HostOrError host = registry_.Find(name);
  return host.ok() && (*host)->IsOwned();
}

void Worlds::Visit(std::string_view name, Visitor visitor) {
  const WorldRegistry::HostOrError found = registry_.Find(name);
  if (!found.ok()) return visitor(found.status());
  WorldHost& host = **found;
  if (host.strand().backlog() >= options_.max_queued_requests) {
    return visitor(ResourceExhausted(
        "WORLD_BUSY", "%d requests are waiting for world %s; retry, or raise --max-queued-requests",
        options_.max_queued_requests, Quoted(name)));
  }
  host.Post([&host, visitor = std::move(visitor)]() mutable {
    visitor(host.closed() ? absl::StatusOr<WorldHost*>(host.status()) : &host);
  });
}

void Worlds::Visit(std::string name, std::vector<std::string> models, Visitor visitor) {
  models_.Load(std::move(models), [this, name = std::move(name), visitor = std::move(visitor)](
                                      absl::StatusOr<std::vector<ModelRef>> loaded) mutable {
    if (!loaded.ok()) return visitor(loaded.status());
    Visit(name, [held = *std::move(loaded), visitor = std::move(visitor)](
                    absl::StatusOr<WorldHost*> host) mutable { visitor(std::move(host)); });
  });
}

void Worlds::CloseAll() {
  closing_.request_stop();
  registry_.CloseAll();
}

}  // namespace orrery::server
