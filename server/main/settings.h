#pragma once

#include <string>
#include <variant>
#include <vector>

#include "server/access/authority.h"
#include "server/access/quotas.h"
#include "server/access/tls.h"
#include "server/cluster/cluster.h"
#include "server/grpc/models/model_service.h"
#include "server/grpc/server/grpc_server.h"
#include "server/host/environments/environment_library.h"
#include "server/host/imports/importer.h"
#include "server/host/models/model_library.h"
#include "server/host/pictures/options.h"
#include "server/host/sessions/sessions.h"
#include "server/host/worlds/worlds.h"
#include "server/http/gateway.h"
#include "server/log/log.h"

namespace orrery::server {

// Everything that flags and ORRERY_* variables set.
struct Settings {
  enum class Role { kServer, kRender };

  Role role = Role::kServer;
  bool demo = false;
  std::vector<std::string> scenes;
  std::string data_dir;
  std::string database;
  std::string backup_to;
  std::vector<std::string> render_workers;
  std::vector<std::string> trusted_proxies;  // As given. `http` has them parsed, for both ports.
  std::string render_key;
  std::string render_key_file;
  bool list_devices = false;
  double drain_seconds = 0;
  double stop_seconds = 5;

  LogOptions log;
  Authority::Options access;
  Quotas::Options quotas;
  Tls::Files tls;
  Cluster::Options cluster;
  GrpcServer::Options grpc;
  Gateway::Options http;
  Importer::Options importer;
  ModelLibrary::Options library;
  ModelServiceOptions transfers;
  size_t max_environments = EnvironmentLibrary::kUsualMaxEnvironments;
  Worlds::Options worlds;
  SessionOptions sessions;
  PictureOptions pictures;
};

// The settings; or the status to exit with, once help, the version or an error has been printed.
std::variant<Settings, int> ParseSettings(int argc, const char* const* argv);

}  // namespace orrery::server
