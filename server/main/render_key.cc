#include "server/main/render_key.h"

#include <absl/strings/ascii.h>

#include "server/access/secret_file.h"
#include "server/workers/worker_pool.h"
#include "sim/base/error.h"

namespace orrery::server {

absl::StatusOr<Tls> RenderTls(const Settings& settings) {
  std::string key = settings.render_key;
  const char* const flag = key.empty() ? "--render-key-file" : "--render-key";
  if (key.empty() && settings.render_key_file.empty()) {
    return InvalidArgument("INVALID_KEY",
                           "render workers and their servers need the same --render-key or "
                           "--render-key-file; `openssl rand -hex 32` makes a key");
  }
  if (key.empty()) {
    ORRERY_ASSIGN_OR_RETURN(key, ReadSecretFile(flag, settings.render_key_file));
  }
  absl::StripAsciiWhitespace(&key);
  const absl::StatusOr<Tls> tls = Tls::FromKey(key);
  return tls.ok() ? tls : Within(flag, tls.status());
}

absl::StatusOr<Settings> WithRenderWorkers(Settings settings) {
  if (settings.render_workers.empty()) return settings;
  ORRERY_ASSIGN_OR_RETURN(const Tls tls, RenderTls(settings));
  ORRERY_ASSIGN_OR_RETURN(settings.pictures.queue.workers,
                          StartWorkerPool({.names = settings.render_workers, .tls = tls}));
  return settings;
}

}  // namespace orrery::server
