#include "server/main/initial_worlds.h"

#include <algorithm>
#include <future>
#include <set>

#include "proto/scene/load.h"
#include "server/demo/demo_world.h"
#include "server/log/log.h"

namespace orrery::server {
namespace {

class InitialWorlds {
 public:
  InitialWorlds(Worlds& worlds, std::span<const WorldKey> stored) : worlds_(worlds) {
    for (const WorldKey& world : stored) stored_.insert(world.name);
  }

  // A single server builds the demo at each start. A cluster stores it, so that one server owns it.
  absl::Status AddDemo() {
    const bool shared = worlds_.options().shared;
    if (stored_.contains("demo")) {
      if (!shared) LogWarning("--demo: a stored world is named \"demo\", so the demo is left out");
      return absl::OkStatus();
    }
    worlds_.persistence().DeferStoring("demo");
    if (shared) created_.emplace_back("demo");
    ORRERY_RETURN_IF_ERROR(worlds_.Create(
        {.name = "demo",
         .options = {.octree = worlds_.options().octree, .navigation = kDemoNavigation},
         .history_seconds = std::min(600.0, worlds_.options().history.max_seconds)}));
    std::promise<absl::Status> promise;
    std::future<absl::Status> applied = promise.get_future();
    worlds_.Visit(
        "demo", [promise = std::move(promise)](const absl::StatusOr<WorldHost*>& host) mutable {
          promise.set_value(host.ok() ? (*host)->Apply(DemoCommands()).status() : host.status());
        });
    return applied.get();
  }

  absl::Status AddScene(const rpc::Caller& self, const std::string& file) {
    const auto wanted = [&](const std::string& world) {
      if (stored_.contains(world)) {
        LogInfo("skipped %s: world %s is stored already; delete it to seed it again", Quoted(file),
                Quoted(world));
        return false;
      }
      if (!worlds_.Contains(world))
        worlds_.persistence().DeferStoring(created_.emplace_back(world));
      return true;
    };
    ORRERY_ASSIGN_OR_RETURN(const LoadedScene scene, LoadScene(self, file, {.wanted = wanted}));
    if (scene.world.empty()) return absl::OkStatus();
    for (const std::string& warning : scene.warnings) LogWarning("%s: %s", Quoted(file), warning);
    LogInfo("loaded %s: world %s has %d entities", Quoted(file), Quoted(scene.world),
            scene.entity_count);
    return absl::OkStatus();
  }

  // Worlds are stored only after every file has loaded. Otherwise a crash could leave half of a
  // world, which the next start would treat as complete.
  absl::Status StoreAll() {
    for (const std::string& world : created_) {
      const absl::Status status = worlds_.persistence().StoreDeferred(world);
      if (!absl::IsAborted(status)) ORRERY_RETURN_IF_ERROR(status);
      if (!status.ok()) LogInfo("another server has seeded world %s first", Quoted(world));
    }
    return absl::OkStatus();
  }

 private:
  Worlds& worlds_;
  std::set<std::string> stored_;
  std::vector<std::string> created_;
};

}  // namespace

absl::Status LoadInitialWorlds(Worlds& worlds, Store* store, const rpc::Caller& self, bool demo,
                               std::span<const std::string> scenes) {
  std::vector<WorldKey> stored;
  if (store != nullptr) {
    ORRERY_ASSIGN_OR_RETURN(stored, store->ListWorlds());
  }
  InitialWorlds initial(worlds, stored);
  if (demo) ORRERY_RETURN_IF_ERROR(Within("--demo", initial.AddDemo()));
  for (const std::string& file : scenes) ORRERY_RETURN_IF_ERROR(initial.AddScene(self, file));
  return Within("--scene", initial.StoreAll());
}

}  // namespace orrery::server
