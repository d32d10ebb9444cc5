#include "server/main/server.h"

#include <grpcpp/impl/service_type.h>

#include <chrono>
#include <thread>

#include "proto/rpc/caller.h"
#include "server/access/rules.h"
#include "server/demo/builtin_models.h"
#include "server/grpc/access/access_service.h"
#include "server/grpc/cluster/pod_service.h"
#include "server/grpc/models/environment_service.h"
#include "server/grpc/render/render_service.h"
#include "server/grpc/sessions/session_service.h"
#include "server/grpc/worlds/world_service.h"
#include "server/http/routes.h"
#include "server/main/initial_worlds.h"
#include "server/main/metrics_page.h"
#include "server/main/open_calls.h"
#include "server/metrics/metrics.h"
#include "server/store/copy.h"
#include "server/store/postgres/postgres_store.h"
#include "server/store/sqlite/sqlite_store.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

constexpr std::chrono::seconds kWaitForDatabase(30);

// Null without a URL.
absl::StatusOr<std::shared_ptr<postgres::Database>> OpenDatabase(const Settings& settings) {
  if (settings.database.empty()) return nullptr;
  auto database = postgres::Database::Open(settings.database, kWaitForDatabase);
  if (!database.ok()) return Within("--database", database.status());
  LogInfo("models and worlds are stored in PostgreSQL%s",
          settings.data_dir.empty() ? "" : ", so --data-dir is not used");
  return database;
}

// Null without a directory.
absl::StatusOr<std::unique_ptr<Store>> OpenDataDir(const std::string& directory) {
  if (directory.empty()) {
    LogInfo("there is no --data-dir, so models and worlds are in memory, and end with the server");
    return nullptr;
  }
  absl::StatusOr<std::unique_ptr<Store>> store = OpenSqliteStore(directory);
  if (!store.ok()) return Within("--data-dir " + directory, store.status());
  LogInfo("models and worlds are stored in %s", directory);
  return store;
}

RequestLimits RequestLimitsOf(const Settings& settings) {
  return {settings.grpc.max_request_bytes, settings.worlds.limits.max_batch};
}

PictureOptions WithEnvironments(PictureOptions options,
                                std::shared_ptr<const EnvironmentLibrary> library) {
  options.queue.environments = std::move(library);
  return options;
}

}  // namespace

Server::Server(const Settings& settings, std::unique_ptr<Store> store)
    : store_(std::move(store)),
      importer_(settings.importer),
      models_(importer_, settings.library, store_.get()),
      environments_(std::make_shared<EnvironmentLibrary>(store_, settings.max_environments)),
      sessions_(settings.sessions),
      worlds_(models_, settings.worlds, store_.get()),
      pictures_(models_, worlds_, sessions_, WithEnvironments(settings.pictures, environments_)),
      tls_files_({settings.tls.certificate, settings.tls.key}),
      token_file_({settings.access.token_file}) {
  models_.SetUsers(&worlds_.model_users());
}

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const Settings& settings) {
  ORRERY_ASSIGN_OR_RETURN(const auto database, OpenDatabase(settings));
  ORRERY_ASSIGN_OR_RETURN(std::unique_ptr<Store> store,
                          database ? NewPostgresStore(database) : OpenDataDir(settings.data_dir));
  std::unique_ptr<Server> server(new Server(settings, std::move(store)));
  if (database) {
    ORRERY_ASSIGN_OR_RETURN(server->cluster_,
                            Cluster::Create(database, *server->store_, server->worlds_,
                                            server->models_, settings.cluster));
  }
  ORRERY_RETURN_IF_ERROR(server->SetUpAccess(settings));
  ORRERY_RETURN_IF_ERROR(Within(database ? "--database" : "--data-dir", server->Load()));
  server->MakeServices(settings);
  if (database) ORRERY_RETURN_IF_ERROR(server->JoinCluster(settings));
  ORRERY_RETURN_IF_ERROR(server->Listen(settings));

  const rpc::Caller self(server->grpc_->NewLocalChannel(),
                         {.authorization = server->authority_->own_authorization()});
  ORRERY_RETURN_IF_ERROR(LoadInitialWorlds(server->worlds_, server->store_.get(), self,
                                           settings.demo, settings.scenes));
  if (database) server->cluster_->StartTakingWorlds();
  server->stage_ = Stage::kServing;
  server->RefreshHealth();
  return server;
}

Server::~Server() {
  // Whatever could hold a call open ends first, so that each client is told why.
  if (cluster_) cluster_->Stop();
  worlds_.CloseAll();
  pictures_.Stop();
  importer_.Shutdown();
  gateway_.reset();
  grpc_.reset();
  pod_port_.reset();
  services_.clear();
  cluster_.reset();
  models_.FinishLoading();
}

void Server::RefreshHealth() {
  const bool serving = Readiness().ready;
  const bool draws = pictures_.Health().ok();
  grpc_->SetServing("", serving);
  for (const char* name :
       {"ModelService", "EnvironmentService", "WorldService", "SessionService", "AccessService"}) {
    grpc_->SetServing(std::string("orrery.v1.") + name, serving);
  }
  grpc_->SetServing("orrery.v1.RenderService", serving && draws);
  Metrics().renderer_up.Set(draws ? 1 : 0);
}

void Server::ReloadFiles(const Settings& settings, bool forced) {
  const auto reload = [&](FileWatch& files, const char* what, const auto& load) {
    const bool changed = files.Poll();
    if (!files.active() || !(changed || forced)) return;
    if (const absl::Status status = load(); status.ok()) {
      LogInfo("reloaded %s", what);
    } else {
      LogError("could not reload %s, so nothing changes: %s", what, status.message());
    }
  };
  reload(tls_files_, "the TLS files", [&] { return tls_.Load(settings.tls); });
  reload(token_file_, "the token file",
         [&] { return authority_->LoadTokenFile(settings.access.token_file); });
}

void Server::Drain(const Settings& settings) {
  using Seconds = std::chrono::duration<double>;
  stage_ = Stage::kDraining;
  RefreshHealth();
  const auto drained = WallClock::now() + Seconds(settings.drain_seconds);
  if (cluster_) cluster_->HandOver();
  std::this_thread::sleep_until(drained);
  WaitForOpenCalls(settings.stop_seconds);
}

absl::Status Server::SetUpAccess(const Settings& settings) {
  ORRERY_RETURN_IF_ERROR(tls_.Load(settings.tls));
  const bool exposed = !IsLoopback(settings.grpc.address) || !IsLoopback(settings.http.address);
  const auto store_key = [&](const std::string& fresh) -> absl::StatusOr<std::string> {
    if (store_) return store_->Secret(kSigningKeyName, fresh);
    return fresh;
  };
  ORRERY_ASSIGN_OR_RETURN(authority_, Authority::Open(settings.access, exposed, store_key));
  if (authority_->requires_tokens()) quotas_ = std::make_shared<Quotas>(settings.quotas);
  if (exposed && !authority_->requires_tokens()) {
    LogWarning("--allow-anonymous: whoever can reach this server may do anything");
  } else if (exposed && !tls_.Get()->enabled()) {
    LogWarning("tokens cross the network in the clear; give --tls-cert, or use a proxy with TLS");
  }
  return absl::OkStatus();
}

// This runs before the ports open, so that no call finds a stored world missing.
absl::Status Server::Load() {
  ORRERY_RETURN_IF_ERROR(models_.Open());
  for (const BuiltinModel& builtin : BuiltinModels())
    models_.AddBuiltin(builtin.name, builtin.model);
  return worlds_.persistence().LoadAll();
}

void Server::MakeServices(const Settings& settings) {
  services_.push_back(MakeModelService(models_, settings.transfers));
  services_.push_back(MakeEnvironmentService(*environments_, settings.transfers));
  services_.push_back(MakeWorldService(worlds_, sessions_));
  services_.push_back(MakeSessionService(worlds_, sessions_, models_));
  services_.push_back(MakeRenderService(pictures_));
  services_.push_back(MakeAccessService(*authority_, http::ResolvePicture));
}

std::vector<std::unique_ptr<grpc::Service>> Server::GuardedServices(
    const GuardOptions& options) const {
  std::vector<std::unique_ptr<grpc::Service>> guarded;
  guarded.reserve(services_.size());
  for (const auto& service : services_) guarded.push_back(Guarded(*service, options));
  return guarded;
}

absl::Status Server::JoinCluster(const Settings& settings) {
  auto services = GuardedServices({.authority = cluster_->authority(),
                                   .for_pods = true,
                                   .request_limits = RequestLimitsOf(settings),
                                   .quotas = quotas_});
  services.push_back(MakePodService(*cluster_));
  GrpcServer::Options port = settings.grpc;
  port.tls = cluster_->tls();
  port.address = port.address.substr(0, port.address.rfind(':')) + ":0";
  if (!settings.cluster.listen.empty()) {
    port.address = settings.cluster.listen;
    port.flag = "--cluster-listen";
  }
  ORRERY_ASSIGN_OR_RETURN(pod_port_, GrpcServer::Start(std::move(services), port));
  return Within("--database", cluster_->Join(pod_port_->address()));
}

absl::Status Server::Listen(const Settings& settings) {
  const GuardOptions guard = {.authority = *authority_,
                              .loading = [this] { return stage_ == Stage::kLoading; },
                              .cluster = cluster_.get(),
                              .trusted_proxies = settings.http.trusted_proxies,
                              .request_limits = RequestLimitsOf(settings),
                              .quotas = quotas_};
  GrpcServer::Options grpc = settings.grpc;
  const bool has_tls = tls_.Get()->enabled();
  if (has_tls) grpc.renewable_tls = &tls_;
  ORRERY_ASSIGN_OR_RETURN(grpc_, GrpcServer::Start(GuardedServices(guard), grpc));
  RefreshHealth();

  Gateway::Options http = settings.http;
  if (has_tls) http.tls = [this] { return tls_.Get()->context; };
  http.loopback = IsLoopback(http.address);
  http.health = [this] { return Readiness(); };
  http.admit = [this](std::string_view authorization, std::string_view method) {
    const absl::StatusOr<Grant> grant = authority_->Identify(authorization);
    absl::Status status = grant.ok() ? AuthorizeMethod(*grant, method) : grant.status();
    if (!status.ok()) CountError(absl::StatusCodeToString(status.code()), ReasonOf(status));
    return status;
  };
  http.check_command_count = [limits = guard.request_limits](size_t commands) {
    return limits.CheckCommandCount(commands);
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

// Trouble with the renderer is reported, but worlds go on, so the server stays ready.
Gateway::Health Server::Readiness() const {
  if (stage_ == Stage::kLoading) return {false, "loading worlds"};
  if (stage_ == Stage::kDraining) return {false, "stopping"};
  if (cluster_ && !cluster_->holds_leases()) return {false, "no database"};
  const absl::Status pictures = pictures_.Health();
  return {true, pictures.ok() ? "" : absl::StrFormat("no pictures: %s", pictures.message())};
}

}  // namespace orrery::server
