#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <optional>
#include <string>

#include "server/grpc/server/guard.h"
#include "server/host/pictures/pictures.h"
#include "server/main/file_watch.h"
#include "server/main/settings.h"
#include "server/store/store.h"

namespace orrery::server {

// The whole server: its parts, put together and taken apart in order.
class Server {
 public:
  // Returns once it listens and its worlds are loaded.
  static absl::StatusOr<std::unique_ptr<Server>> Start(const Settings& settings);

  // Ends every stream with UNAVAILABLE.
  ~Server();

  // HOST:PORT, as bound.
  std::string grpc_address() const { return grpc_->address(); }
  std::string http_address() const { return gateway_->address(); }

  // With its scheme.
  std::string http_url() const {
    return (tls_.Get()->enabled() ? "https://" : "http://") + http_address();
  }
  const Authority& authority() const { return *authority_; }
  bool in_cluster() const { return cluster_ != nullptr; }

  // Tells gRPC's health service and the metrics how the server is doing. Call it now and then.
  void RefreshHealth();

  // Reads the TLS files and the token file again if they have changed, or in any case if `forced`.
  // Call it about once a second.
  void ReloadFiles(const Settings& settings, bool forced);

  // Says that it is not ready, serves on while load balancers notice, and lets open calls finish.
  // In a cluster it first hands its worlds over.
  void Drain(const Settings& settings);

 private:
  enum class Stage { kLoading, kServing, kDraining };

  Server(const Settings& settings, std::unique_ptr<Store> store);

  absl::Status SetUpAccess(const Settings& settings);
  absl::Status Load();
  void MakeServices(const Settings& settings);
  std::vector<std::unique_ptr<grpc::Service>> GuardedServices(const GuardOptions& options) const;
  absl::Status JoinCluster(const Settings& settings);
  absl::Status Listen(const Settings& settings);
  Gateway::Health Readiness() const;

  // Each uses those before it.
  std::shared_ptr<Store> store_;  // Null without --data-dir or --database.
  Importer importer_;
  ModelLibrary models_;
  std::shared_ptr<EnvironmentLibrary> environments_;
  Sessions sessions_;
  Worlds worlds_;
  Pictures pictures_;
  std::atomic<Stage> stage_ = Stage::kLoading;
  std::optional<Authority> authority_;
  std::shared_ptr<Quotas> quotas_;  // Null if the server asks for no token.
  RenewableTls tls_;
  FileWatch tls_files_;
  FileWatch token_file_;
  std::unique_ptr<Cluster> cluster_;  // Null without --database.
  std::vector<std::unique_ptr<grpc::Service>> services_;
  std::unique_ptr<GrpcServer> pod_port_;
  std::unique_ptr<GrpcServer> grpc_;
  std::unique_ptr<Gateway> gateway_;
};

}  // namespace orrery::server
