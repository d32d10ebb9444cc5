#include "server/main/server.h"

#include <grpcpp/impl/service_type.h>

#include <chrono>
#include <future>
#include <thread>

#include "proto/scene/load.h"
#include "server/demo/builtin_models.h"
#include "server/demo/demo_world.h"
#include "server/grpc/render/render_service.h"
#include "server/grpc/sessions/session_service.h"
#include "server/grpc/worlds/world_service.h"
#include "server/main/metrics_page.h"
#include "server/metrics/metrics.h"
#include "sim/base/error.h"

namespace orrery::server {

Server::Server(const Settings& settings)
    : importer_(settings.importer),
      models_(importer_, settings.library),
      sessions_(settings.sessions),
      worlds_(models_, settings.worlds),
      pictures_(models_, worlds_, sessions_, settings.pictures) {
  for (const BuiltinModel& builtin : BuiltinModels())
    models_.AddBuiltin(builtin.name, builtin.model);
  models_.SetUsers(&worlds_);
}

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const Settings& settings) {
  LogInfo("models and worlds are kept in memory, and end with the server");
  std::unique_ptr<Server> server(new Server(settings));
  ORRERY_RETURN_IF_ERROR(server->Listen(settings));
  if (settings.demo) ORRERY_RETURN_IF_ERROR(Within("--demo", server->AddDemo()));
  for (const std::string& file : settings.scenes) ORRERY_RETURN_IF_ERROR(server->AddScene(file));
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
}

void Server::RefreshHealth() {
  const bool serving = stage_ == Stage::kServing;
  const bool draws = pictures_.Health().ok();
  grpc_->SetServing("", serving);
  for (const char* name : {"ModelService", "WorldService", "SessionService"}) {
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

absl::Status Server::Listen(const Settings& settings) {
  std::vector<std::unique_ptr<grpc::Service>> services;
  services.push_back(MakeModelService(models_, settings.transfers));
  services.push_back(MakeWorldService(worlds_, sessions_));
  services.push_back(MakeSessionService(worlds_, sessions_));
  services.push_back(MakeRenderService(pictures_));
  ORRERY_ASSIGN_OR_RETURN(grpc_, GrpcServer::Start(std::move(services), settings.grpc));
  RefreshHealth();

  Gateway::Options http = settings.http;
  http.health = [this] { return Readiness(); };
  http.metrics = [this](std::string_view /*authorization*/) {
    return MetricsPage(worlds_.List("", SIZE_MAX));
  };
  ORRERY_ASSIGN_OR_RETURN(gateway_, Gateway::Start(grpc_->NewLocalChannel(), std::move(http)));
  return absl::OkStatus();
}

absl::Status Server::AddDemo() {
  ORRERY_RETURN_IF_ERROR(worlds_.Create({.name = "demo", .octree = worlds_.options().octree}));
  std::promise<absl::Status> promise;
  std::future<absl::Status> applied = promise.get_future();
  worlds_.Visit(
      "demo", [promise = std::move(promise)](const absl::StatusOr<WorldHost*>& host) mutable {
        promise.set_value(host.ok() ? (*host)->Apply(DemoCommands()).status() : host.status());
      });
  return applied.get();
}

absl::Status Server::AddScene(const std::string& file) {
  ORRERY_ASSIGN_OR_RETURN(const LoadedScene scene, LoadScene(grpc_->NewLocalChannel(), file));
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
