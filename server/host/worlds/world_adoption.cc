#include "server/host/worlds/world_adoption.h"

#include <utility>

#include "server/host/models/model_library.h"
#include "server/host/worlds/journal.h"
#include "server/host/worlds/world_errors.h"

namespace orrery::server {

void WorldAdoption::Adopt(const WorldKey& key, std::shared_ptr<const LeaseTerm> lease_term,
                          Done done) {
  absl::StatusOr<WorldPersistence::Loaded> loaded = persistence_.Load(key, std::move(lease_term));
  const absl::Status status = loaded.status();
  if (absl::IsUnavailable(status) || ReasonOf(status) == "WORLD_NOT_FOUND") return done(status);
  if (!status.ok()) return done(persistence_.SetAside(key, status));

  WorldHost& host = *loaded->host;
  auto on_reserved = [this, world = *std::move(loaded),
                      done = std::move(done)](const absl::Status& reserved) mutable {
    if (!reserved.ok()) {
      StopServing(*world.host);
      return done(reserved);
    }
    // Register may read a model from the store, which the strand must not wait for.
    threads_.Run([this, world = std::move(world), done = std::move(done)]() mutable {
      Register(world);
      done(world.host);
    });
  };
  host.Post([&host, on_reserved = std::move(on_reserved)]() mutable {
    host.journal().Flush(std::move(on_reserved));
  });
}

void WorldAdoption::StopServing(WorldHost& host) {
  host.Post([&host] { host.Close(WorldMoved(host.name())); });
  persistence_.Unload(host);
}

void WorldAdoption::Register(const WorldPersistence::Loaded& loaded) {
  WorldHost& host = *loaded.host;
  if (!registry_.Put(loaded.host)) StopServing(host);
  // Only registered worlds are told when a model is replaced, so this one may have missed that
  // while it loaded.
  for (const ModelRef& model : loaded.models) {
    const ModelRef latest = models_.Find(model->name).value_or(model);
    if (latest != model) host.Post([&host, latest] { host.Rebind(latest); });
  }
}

}  // namespace orrery::server
