#include "server/host/worlds/world_model_users.h"

#include <memory>
#include <mutex>
#include <utility>

#include "server/host/worlds/entity_scan.h"
#include "server/host/worlds/journal.h"
#include "sim/base/error.h"

namespace orrery::server {

void WorldModelUsers::FindUser(const std::string& name,
                               std::function<void(std::optional<std::string>)> done) {
  struct Search {
    std::once_flag found;
    std::optional<std::string> user;
  };
  const auto search = std::make_shared<Search>();
  const auto look = [search, name](WorldHost& host, const WorldRegistry::Pending& pending) {
    const auto report = [search, &host](const std::string& user) {
      std::call_once(search->found, [&] {
        search->user = absl::StrFormat("%s of world %s", user, Quoted(host.name()));
      });
    };
    const auto found = std::make_shared<bool>(false);
    const auto visit = [&host, name, report, found](Slot slot) {
      const Entity& entity = host.world().entity(slot);
      *found = entity.model && entity.model->name == name;
      if (*found) report("entity " + Quoted(entity.name));
      return !*found;
    };
    const auto check_store = [&host, name, report, found, pending] {
      if (*found) return;
      host.PreserveModel(name);
      // The store may still hold a user that the live world has just lost.
      host.journal().WhenDurable([report, pending](const absl::Status& status) {
        if (absl::IsUnavailable(status)) report("what may still be stored");
      });
    };
    StartScan(host, {.visit = visit, .done = check_store});
  };
  registry_.VisitAll(look, [search, done = std::move(done)] { done(search->user); });
}

void WorldModelUsers::Preserve(const std::string& name, std::function<void()> done) {
  const auto preserve = [name](WorldHost& host, const WorldRegistry::Pending& pending) {
    host.PreserveModel(name);
    // A world that cannot be stored tries again by itself, and must not block every upload.
    host.journal().WhenDurable([pending](const absl::Status&) {});
  };
  registry_.VisitAll(preserve, std::move(done));
}

void WorldModelUsers::Rebind(ModelRef model, std::function<void()> done) {
  const auto rebind = [model = std::move(model)](WorldHost& host,
                                                 const WorldRegistry::Pending& pending) {
    host.Rebind(model, [&host, pending] {
      // A failure is harmless, because loading fits the stored entities to the latest model.
      host.journal().WhenDurable([pending](const absl::Status&) {});
    });
  };
  registry_.VisitAll(rebind, std::move(done));
}

}  // namespace orrery::server
