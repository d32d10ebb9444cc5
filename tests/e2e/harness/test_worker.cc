#include "tests/e2e/harness/test_worker.h"

namespace orrery {
namespace {

// As variables, so that a test's flags win.
Environment AsWorker(Environment environment) {
  // At its usual priority, drawing would wait for every other test on the machine.
  environment.insert(
      {{"ORRERY_ROLE", "render"}, {"ORRERY_RENDER_KEY", kRenderKey}, {"ORRERY_RENDER_NICE", "0"}});
  return environment;
}

}  // namespace

TestWorker::TestWorker(const std::vector<std::string>& flags, Environment environment)
    : TestServer(flags, AsWorker(std::move(environment))) {}

std::vector<std::string> UsingWorkers(const std::vector<const TestWorker*>& workers,
                                      std::vector<std::string> flags) {
  flags.insert(flags.end(), {"--render-key", kRenderKey});
  for (const TestWorker* worker : workers) {
    flags.insert(flags.end(), {"--render-workers", worker->grpc_address()});
  }
  return flags;
}

}  // namespace orrery
