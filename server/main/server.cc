#include "server/main/server.h"

#include <grpcpp/impl/service_type.h>

#include <chrono>
#include <future>
#include <set>
#include <thread>

#include "proto/rpc/caller.h"
#include "proto/scene/load.h"
#include "server/access/rules.h"
#include "server/demo/builtin_models.h"
#include "server/demo/demo_world.h"
#include "server/grpc/access/access_service.h"
#include "server/grpc/render/render_service.h"
#include "server/grpc/server/guard.h"
#include "server/grpc/sessions/session_service.h"
#include "server/grpc/worlds/world_service.h"
#include "server/http/routes.h"
#include "server/main/metrics_page.h"
#include "server/metrics/metrics.h"
#include "server/store/sqlite/sqlite_store.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

// Null without a directory.
absl::StatusOr<std::unique_ptr<Store>> OpenStore(const std::string& directory) {
  if (directory.empty()) {
    LogInfo("there is no --data-dir, so models and worlds are in memory, and end with the server");
    return nullptr;
  }
  absl::StatusOr<std::unique_ptr<Store>> store = OpenSqliteStore(directory);
  if (!store.ok()) return Within("--data-dir " + directory, store.status());
  LogInfo("models and worlds are stored in %s", directory);
  return store;
}

}  // namespace

Server::Server(const Settings& settings, std::unique_ptr<Store> store)
    : store_(std::move(store)),
      importer_(settings.importer),
      models_(importer_, settings.library, store_.get()),
      sessions_(settings.sessions),
      worlds_(models_, settings.worlds, store_.get()),
      pictures_(models_, worlds_, sessions_, settings.pictures) {
  models_.SetUsers(&worlds_);
}

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const Settings& settings) {
  ORRERY_ASSIGN_OR_RETURN(std::unique_ptr<Store> store, OpenStore(settings.data_dir));
  std::unique_ptr<Server> server(new Server(settings, std::move(store)));
  ORRERY_RETURN_IF_ERROR(server->Secure(settings));
  ORRERY_RETURN_IF_ERROR(Within("--data-dir", server->Load()));
  ORRERY_RETURN_IF_ERROR(server->Listen(settings));
  if (settings.demo) ORRERY_RETURN_IF_ERROR(Within("--demo", server->AddDemo()));
  ORRERY_RETURN_IF_ERROR(server->AddScenes(settings.scenes));
  server->stage_ = Stage::kServing;
  server->RefreshHealth();
  return server;
}

Server::~Server() {
  // Whatever could hold a call open ends first, so that each client is told why.
  worlds_.CloseAll();
  pictures_.Stop();
  importer_.Shutdown();
  gateway_.reset();
  grpc_.reset();
  models_.FinishLoading();
}

void Server::RefreshHealth() {
  const bool serving = stage_ == Stage::kServing;
  const bool draws = pictures_.Health().ok();
  grpc_->SetServing("", serving);
  for (const char* name : {"ModelService", "WorldService", "SessionService", "AccessService"}) {
    grpc_->SetServing(std::string("orrery.v1.") + name, serving);
  }
  grpc_->SetServing("orrery.v1.RenderService", serving && draws);
  Metrics().renderer_up.Set(draws ? 1 : 0);
}

void Server::Drain(const Settings& settings) {
  using Seconds = std::chrono::duration<double>;
  stage_ = Stage::kDraining;
  RefreshHealth();
  std::this_thread::sleep_for(Seconds(settings.drain_seconds));

  const auto deadline = WallClock::now() + Seconds(settings.stop_seconds);
  while (Metrics().open_calls.Value() > 0 && WallClock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

absl::Status Server::Secure(const Settings& settings) {
  ORRERY_ASSIGN_OR_RETURN(tls_, Tls::Load(settings.tls));
  const bool exposed = !IsLoopback(settings.grpc.address) || !IsLoopback(settings.http.address);
  const auto keep_key = [&](const std::string& fresh) -> absl::StatusOr<std::string> {
    if (store_) return store_->Secret("signing-key", fresh);
    return fresh;
  };
  ORRERY_ASSIGN_OR_RETURN(authority_, Authority::Open(settings.access, exposed, keep_key));
  if (exposed && !authority_->requires_tokens()) {
    LogWarning("--allow-anonymous: whoever can reach this server may do anything");
  } else if (exposed && !tls_.enabled()) {
    LogWarning("tokens cross the network in the clear; give --tls-cert, or use a proxy with TLS");
  }
  return absl::OkStatus();
}

// Before it listens, so that no call finds a stored world missing.
absl::Status Server::Load() {
  ORRERY_RETURN_IF_ERROR(models_.Open());
  for (const BuiltinModel& builtin : BuiltinModels())
    models_.AddBuiltin(builtin.name, builtin.model);
  return worlds_.Load();
}

absl::Status Server::Listen(const Settings& settings) {
  std::vector<std::unique_ptr<grpc::Service>> services;
  services.push_back(MakeModelService(models_, settings.transfers));
  services.push_back(MakeWorldService(worlds_, sessions_));
  services.push_back(MakeSessionService(worlds_, sessions_));
  services.push_back(MakeRenderService(pictures_));
  services.push_back(MakeAccessService(*authority_, http::ResolvePicture));
  const auto loading = [this] { return stage_ == Stage::kLoading; };
  for (auto& service : services) service = Guarded(std::move(service), *authority_, loading);
  GrpcServer::Options grpc = settings.grpc;
  grpc.tls = tls_;
  ORRERY_ASSIGN_OR_RETURN(grpc_, GrpcServer::Start(std::move(services), grpc));
  RefreshHealth();

  Gateway::Options http = settings.http;
  http.tls = tls_.context;
  http.loopback = IsLoopback(http.address);
  http.health = [this] { return Readiness(); };
  http.identify = [this](std::string_view authorization) {
    return authority_->Identify(authorization).status();
  };
  http.metrics = [this](std::string_view authorization) -> absl::StatusOr<std::string> {
    ORRERY_ASSIGN_OR_RETURN(const Grant grant, authority_->Identify(authorization));
    ORRERY_RETURN_IF_ERROR(Authorize(grant, kMetricsRoute));
    return MetricsPage(worlds_.List("", SIZE_MAX));
  };
  ORRERY_ASSIGN_OR_RETURN(gateway_, Gateway::Start(grpc_->NewLocalChannel(), std::move(http)));
  LogDebug("listening on %s and %s", grpc_address(), http_address());
  return absl::OkStatus();
}

absl::Status Server::AddDemo() {
  if (worlds_.Contains("demo")) {
    LogWarning("--demo: a stored world is named \"demo\", so the demo is left out");
    return absl::OkStatus();
  }
  worlds_.Withhold("demo");
  ORRERY_RETURN_IF_ERROR(worlds_.Create({.name = "demo", .octree = worlds_.options().octree}));
  std::promise<absl::Status> promise;
  std::future<absl::Status> applied = promise.get_future();
  worlds_.Visit(
      "demo", [promise = std::move(promise)](const absl::StatusOr<WorldHost*>& host) mutable {
        promise.set_value(host.ok() ? (*host)->Apply(DemoCommands()).status() : host.status());
      });
  return applied.get();
}

// A new world is stored only once every file is loaded, so a crash never leaves half of one, which
// the next start would take for whole.
absl::Status Server::AddScenes(const std::vector<std::string>& files) {
  std::set<std::string> stored;
  for (const WorldSummary& world : worlds_.List("", SIZE_MAX)) {
    if (world.stored) stored.insert(world.name);
  }
  std::vector<std::string> seeded;
  for (const std::string& file : files) {
    const auto wanted = [&](const std::string& world) {
      if (stored.contains(world)) {
        LogInfo("skipped %s: world %s is stored already; delete it to seed it again", Quoted(file),
                Quoted(world));
        return false;
      }
      if (!worlds_.Contains(world)) worlds_.Withhold(seeded.emplace_back(world));
      return true;
    };
    ORRERY_RETURN_IF_ERROR(AddScene(file, {.wanted = wanted}));
  }
  for (const std::string& world : seeded) {
    ORRERY_RETURN_IF_ERROR(Within("--scene", worlds_.StoreWithheld(world)));
  }
  return absl::OkStatus();
}

absl::Status Server::AddScene(const std::string& file, const SceneOptions& options) {
  const rpc::Caller caller(grpc_->NewLocalChannel(),
                           {.authorization = authority_->own_authorization()});
  ORRERY_ASSIGN_OR_RETURN(const LoadedScene scene, LoadScene(caller, file, options));
  if (scene.world.empty()) return absl::OkStatus();
  for (const std::string& warning : scene.warnings) LogWarning("%s: %s", Quoted(file), warning);
  LogInfo("loaded %s: world %s has %d entities", Quoted(file), Quoted(scene.world),
          scene.entity_count);
  return absl::OkStatus();
}

// Trouble with the renderer is reported, but worlds go on, so the server stays ready.
Gateway::Health Server::Readiness() const {
  if (stage_ == Stage::kLoading) return {false, "loading worlds"};
  if (stage_ == Stage::kDraining) return {false, "stopping"};
  const absl::Status pictures = pictures_.Health();
  return {true, pictures.ok() ? "" : absl::StrFormat("no pictures: %s", pictures.message())};
}

}  // namespace orrery::server
