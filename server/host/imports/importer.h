#pragma once

#include <absl/functional/any_invocable.h>
#include <absl/status/statusor.h>

#include <condition_variable>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "assets/import/pipeline/request.h"
#include "assets/import/source/bundle.h"
#include "sim/model/model.h"

namespace orrery::server {

struct ImportedModel {
  std::shared_ptr<const Model> model;
  std::string compiled;  // As SaveCompiledModel gives it.
  std::string hash;      // The ContentHash of `compiled`.
};

// Runs each import in a child process of its own, at low priority and under limits, so that no file
// can crash, stall or bloat the server. Thread-safe.
class Importer {
 public:
  struct Options {
    int max_running = 1;                            // --max-running-imports
    int max_queued = 16;                            // --max-queued-imports
    uint64_t max_memory_bytes = uint64_t{4} << 30;  // --max-import-memory-bytes: a child's heap.
    double max_seconds = 120;                       // --max-import-seconds: on the wall clock.
    assets::BundleLimits bundle;
    std::string program = "/proc/self/exe";  // Its main() hands over to ImportChildMain.
  };

  using Ticket = uint64_t;
  using Done = absl::AnyInvocable<void(absl::StatusOr<ImportedModel>)>;

  explicit Importer(Options options);
  Importer(const Importer&) = delete;
  Importer& operator=(const Importer&) = delete;
  ~Importer();

  // Queues an import. If that succeeds, `done` is called exactly once, with no lock held, on one of
  // the importer's threads; it may call Submit and Cancel. If the queue is full or the importer has
  // shut down, `done` is dropped uncalled.
  absl::StatusOr<Ticket> Submit(std::shared_ptr<const assets::ImportRequest> request, Done done);

  // Makes an import end with CANCELLED, unless it has ended already. If it is still queued, its
  // `done` is called here, on this thread.
  void Cancel(Ticket ticket);

  // Cancels every import, and returns once every `done` has. Call it from one thread only, and not
  // from a `done`.
  void Shutdown();

 private:
  struct Job;

  void Work();

  const Options options_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::list<Job> queued_;
  std::list<Job> running_;
  Ticket last_ticket_ = 0;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace orrery::server
