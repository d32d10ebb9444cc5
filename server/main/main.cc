#include <absl/strings/match.h>
#include <sys/resource.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <type_traits>

#include "render/gl/device.h"
#include "server/host/imports/child.h"
#include "server/main/render_key.h"
#include "server/main/render_worker.h"
#include "server/main/server.h"
#include "server/main/settings.h"
#include "server/store/copy.h"
#include "server/store/postgres/postgres_store.h"
#include "server/store/sqlite/sqlite_store.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

// Blocks the signals that the server handles, in every thread that starts later, so that the main
// thread can wait for them.
class Signals {
 public:
  enum class Request { kNone, kReload, kStop };

  // Unless there are files to reload, SIGHUP ends the program as it does any other.
  explicit Signals(bool reloads) {
    sigemptyset(&stop_);
    sigaddset(&stop_, SIGINT);
    sigaddset(&stop_, SIGTERM);
    all_ = stop_;
    if (reloads) sigaddset(&all_, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &all_, nullptr);
  }

  // Waits for up to a second. After kStop, a second such signal ends the program at once.
  Request Wait() {
    const timespec timeout{.tv_sec = 1};
    const int signal = sigtimedwait(&all_, nullptr, &timeout);
    if (signal < 0) return Request::kNone;
    if (signal == SIGHUP) return Request::kReload;
    pthread_sigmask(SIG_UNBLOCK, &stop_, nullptr);
    return Request::kStop;
  }

 private:
  sigset_t stop_{};
  sigset_t all_{};
};

// The usual soft limit of 1,024 is below the connections that the server allows.
void RaiseDescriptorLimit() {
  rlimit limit = {};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

int PrintDevices() {
  const absl::StatusOr<std::vector<render::Device>> devices = render::ListDevices();
  if (!devices.ok()) {
    LogError("%s", devices.status().message());
    return 1;
  }
  for (const render::Device& device : *devices) absl::PrintF("%s\n", render::Describe(device));
  return 0;
}

absl::Status CopyToDatabase(const std::string& directory, const std::string& url) {
  if (!std::filesystem::exists(directory + "/orrery.db")) {
    return FailedPrecondition("NOT_A_STORE", "%s has no orrery.db", directory);
  }
  ORRERY_ASSIGN_OR_RETURN(const std::unique_ptr<Store> from, OpenSqliteStore(directory));
  ORRERY_ASSIGN_OR_RETURN(auto database, postgres::Database::Open(url));
  return CopyStore(*from, *NewPostgresStore(std::move(database)));
}

int BackUp(const Settings& settings) {
  const std::string& target = settings.backup_to;
  // A malformed database address must not become a directory's name, because it holds a password.
  const bool to_database =
      absl::StrContains(target, ":/") || absl::StrContains(target, "password=");
  const absl::Status status = to_database ? CopyToDatabase(settings.data_dir, target)
                                          : BackUpSqliteStore(settings.data_dir, target);
  if (!status.ok()) {
    LogError("--backup-to: %s", status.message());
    return 1;
  }
  LogInfo("backed up %s to %s", settings.data_dir, to_database ? "the database" : target);
  return 0;
}

void PrintWelcome(const Server& server, const Settings& settings) {
  const std::string grpc = server.grpc_address();
  const std::string http = server.http_url();
  // On standard output, which is not the log.
  if (const std::string& token = server.authority().generated_token(); !token.empty()) {
    absl::PrintF("There is no --token-file, so this token %s.\n  admin %s\n",
                 server.in_cluster() ? "is the cluster's" : "lasts until the server stops", token);
  }
  absl::PrintF("Orrery %s is ready.\n  gRPC  %s\n  HTTP  %s\n", ORRERY_VERSION, grpc, http);
  if (settings.demo && !server.authority().requires_tokens()) {
    absl::PrintF(
        "Try:\n"
        "  curl -o demo.png %s/v1/worlds/demo/snapshot.png\n"
        "  curl %s/orrery.v1.WorldService/GetWorld -d '{\"name\": \"demo\"}'\n",
        http, http);
  }
}

void PrintWelcome(const RenderWorker& worker, const Settings& /*settings*/) {
  absl::PrintF("Orrery %s is running as a render worker.\n  gRPC  %s\n  HTTP  http://%s\n",
               ORRERY_VERSION, worker.grpc_address(), worker.http_address());
}

// `Role` is Server or RenderWorker.
template <typename Role>
int Run(const absl::StatusOr<Settings>& settings, Signals& signals) {
  const absl::StatusOr<std::unique_ptr<Role>> role =
      settings.ok() ? Role::Start(*settings) : settings.status();
  if (!role.ok()) {
    LogError("%s", role.status().message());
    return 1;
  }
  PrintWelcome(**role, *settings);
  std::fflush(stdout);
  for (auto request = signals.Wait(); request != Signals::Request::kStop;
       request = signals.Wait()) {
    (*role)->RefreshHealth();
    if constexpr (std::is_same_v<Role, Server>) {
      (*role)->ReloadFiles(*settings, /*forced=*/request == Signals::Request::kReload);
    }
  }
  LogInfo("stopping");
  (*role)->Drain(*settings);
  return 0;
}

int Serve(const Settings& settings) {
  std::signal(SIGPIPE, SIG_IGN);
  RaiseDescriptorLimit();
  Signals signals(!settings.tls.certificate.empty() || !settings.access.token_file.empty());
  return settings.role == Settings::Role::kRender
             ? Run<RenderWorker>(settings, signals)
             : Run<Server>(WithRenderWorkers(settings), signals);
}

int Main(int argc, const char* const* argv) {
  if (IsImportChild(argc, argv)) return ImportChildMain();
  const std::variant<Settings, int> parsed = ParseSettings(argc, argv);
  const auto* settings = std::get_if<Settings>(&parsed);
  if (settings == nullptr) return *std::get_if<int>(&parsed);
  ConfigureLog(settings->log);
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size is then an error like a full disk.
  if (!settings->backup_to.empty()) return BackUp(*settings);
  const int status = settings->list_devices ? PrintDevices() : Serve(*settings);
#ifdef __SANITIZE_ADDRESS__
  __lsan_do_leak_check();  // quick_exit would skip it.
#endif
  return status;
}

}  // namespace
}  // namespace orrery::server

int main(int argc, char** argv) {
  const int status = orrery::server::Main(argc, argv);
  // A stuck render thread is left behind, so static destructors must not run under its driver.
  std::fflush(nullptr);
  std::quick_exit(status);
}
