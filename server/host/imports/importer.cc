#include "server/host/imports/importer.h"

#include <sys/eventfd.h>

#include <algorithm>

#include "server/host/common/shutting_down.h"
#include "server/host/imports/descriptor.h"
#include "server/host/imports/run.h"
#include "sim/base/check.h"
#include "sim/base/error.h"

namespace orrery::server {

struct Importer::Job {
  void Interrupt() const { eventfd_write(cancel.get(), 1); }

  Ticket ticket = 0;
  std::shared_ptr<const assets::ImportRequest> request;
  Done done;
  Descriptor cancel;
};

Importer::Importer(Options options) : options_(std::move(options)) {
  ORRERY_CHECK(options_.max_running >= 1 && options_.max_queued >= 0);
  for (int i = 0; i < options_.max_running; ++i) threads_.emplace_back(&Importer::Work, this);
}

Importer::~Importer() { Shutdown(); }

absl::StatusOr<Importer::Ticket> Importer::Submit(
    std::shared_ptr<const assets::ImportRequest> request, Done done) {
  Descriptor cancel(eventfd(0, EFD_CLOEXEC));
  if (!cancel.valid()) return CannotStartImport(errno);

  const std::lock_guard lock(mutex_);
  if (stopping_) return ShuttingDown();
  if (std::ssize(queued_) + std::ssize(running_) >= options_.max_queued + options_.max_running) {
    return ResourceExhausted("IMPORT_QUEUE_FULL",
                             "%d imports are waiting already; try again soon, or raise "
                             "--max-queued-imports",
                             options_.max_queued);
  }
  queued_.push_back({++last_ticket_, std::move(request), std::move(done), std::move(cancel)});
  wake_.notify_one();
  return last_ticket_;
}

void Importer::Cancel(Ticket ticket) {
  std::list<Job> dropped;
  {
    const std::lock_guard lock(mutex_);
    if (const auto job = std::ranges::find(running_, ticket, &Job::ticket); job != running_.end()) {
      job->Interrupt();
    }
    if (const auto job = std::ranges::find(queued_, ticket, &Job::ticket); job != queued_.end()) {
      dropped.splice(dropped.end(), queued_, job);
    }
  }
  for (Job& job : dropped) job.done(ImportCancelled());
}

void Importer::Shutdown() {
  std::list<Job> dropped;
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    dropped.swap(queued_);
    for (const Job& job : running_) job.Interrupt();
  }
  wake_.notify_all();
  for (Job& job : dropped) job.done(ImportCancelled());
  for (std::thread& thread : threads_) thread.join();
  threads_.clear();
}

void Importer::Work() {
  while (true) {
    std::unique_lock lock(mutex_);
    wake_.wait(lock, [this] { return stopping_ || !queued_.empty(); });
    if (stopping_) return;
    const auto job = queued_.begin();
    running_.splice(running_.end(), queued_, job);
    lock.unlock();

    absl::StatusOr<ImportedModel> result = RunImport(*job->request, options_, job->cancel);

    // Its place is free before `done` runs, so that `done` can submit the next.
    std::list<Job> finished;
    lock.lock();
    finished.splice(finished.end(), running_, job);
    lock.unlock();
    job->done(std::move(result));
  }
}

}  // namespace orrery::server
