#include "server/workers/worker_scheduler.h"

#include <absl/strings/match.h>
#include <grpcpp/channel.h>

#include <algorithm>
#include <tuple>

#include "assets/compiled/compiled.h"
#include "server/channel/pod_channel.h"
#include "server/log/log.h"
#include "server/metrics/metrics.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

constexpr std::chrono::seconds kLookupPeriod(2);
constexpr std::chrono::milliseconds kProbePeriod(500);
// How long a silent worker has to answer, and how long pictures wait when the last worker has gone.
constexpr std::chrono::seconds kAnswerTimeout(3);
constexpr int kMostWorkerThreads = 256;

absl::StatusOr<draw::WorkerInfo> IfUsable(const draw::WorkerInfo& info) {
  if (info.model_version() == assets::kFirstCompiledModelVersion && info.threads() >= 1 &&
      info.threads() <= kMostWorkerThreads) {
    return info;
  }
  return FailedPrecondition("WORKER_VERSION",
                            "it is of another version of Orrery, which reads other models");
}

}  // namespace

absl::Status OutcomeOf(const grpc::Status& status, const grpc::ClientContext& context) {
  if (status.ok()) return absl::OkStatus();
  const auto& metadata = context.GetServerTrailingMetadata();
  if (const auto reason = metadata.find("orrery-reason"); reason != metadata.end()) {
    return MakeError(static_cast<absl::StatusCode>(status.error_code()),
                     {reason->second.data(), reason->second.size()}, status.error_message());
  }
  const std::string& message = status.error_message();
  if (absl::StrContains(message, "Ssl handshake failed")) {
    return absl::UnavailableError("TLS failed; is it a worker, with this server's --render-key?");
  }
  if (status.error_code() == grpc::DEADLINE_EXCEEDED || absl::StrContains(message, "keepalive")) {
    return absl::UnavailableError("it does not answer");
  }
  // gRPC's message ends with the cause, after the worker's address.
  const size_t cause = message.rfind(": ");
  return absl::UnavailableError(cause == std::string::npos ? message : message.substr(cause + 2));
}

WorkerScheduler::WorkerScheduler(WorkerPoolOptions options)
    : options_(std::move(options)),
      resolver_([this](const std::stop_token& stop) { KeepResolving(stop); }),
      prober_([this](const std::stop_token& stop) { KeepProbing(stop); }) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, kAnswerTimeout, [&] {
    return lookup_ &&
           std::ranges::all_of(workers_, [](const auto& entry) { return entry.second.probed; });
  });
}

WorkerScheduler::~WorkerScheduler() {
  prober_ = {};
  resolver_ = {};
  std::unique_lock lock(mutex_);
  for (auto& [address, worker] : workers_) worker.listed = false;
  for (auto& entry : workers_) {
    if (const std::shared_ptr<Probe> probe = entry.second.probe) {
      lock.unlock();
      probe->context.TryCancel();
      lock.lock();
    }
    changed_.wait(lock, [&] { return !entry.second.probe; });
  }
}

absl::StatusOr<WorkerScheduler::Reservation> WorkerScheduler::Take(
    const std::set<std::string>& avoided, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  Worker* worker = nullptr;
  bool any_ready = false;
  changed_.wait_until(lock, stop, ready_ > 0 ? Clock::now() + kAnswerTimeout : awaited_until_, [&] {
    worker = LeastBusy(avoided, any_ready);
    return any_ready;
  });
  if (!any_ready) return NoWorker();
  if (worker == nullptr) return nullptr;
  ++worker->reservations;
  worker->last_turn = ++turns_;
  return Reservation(&worker->link, [this, worker](const Link* /*link*/) {
    const std::lock_guard held(mutex_);
    --worker->reservations;
  });
}

void WorkerScheduler::ReportFailure(const Link& link, const absl::Status& failure) {
  const std::lock_guard lock(mutex_);
  RecordStatus(workers_.at(link.address), failure);
}

int WorkerScheduler::capacity() const {
  const std::lock_guard lock(mutex_);
  int frames = 0;
  for (const auto& [address, worker] : workers_) {
    // The extra frame is in transit, so that no thread waits for the network.
    if (worker.ready()) frames += worker.info->threads() + 1;
  }
  return frames;
}

absl::Status WorkerScheduler::Health() const {
  const std::lock_guard lock(mutex_);
  return ready_ > 0 ? absl::OkStatus() : NoWorker();
}

absl::StatusOr<render::Device> WorkerScheduler::device() const {
  const std::lock_guard lock(mutex_);
  if (device_ && (ready_ > 0 || Clock::now() < awaited_until_)) return *device_;
  return NoWorker();
}

// A name that fails to resolve keeps its addresses, so that workers outlast trouble with DNS.
void WorkerScheduler::KeepResolving(const std::stop_token& stop) {
  std::map<std::string, std::vector<std::string>> known;
  while (!stop.stop_requested()) {
    absl::Status lookup;
    std::set<std::string> addresses;
    for (const std::string& name : options_.names) {
      const absl::StatusOr<std::vector<std::string>> found = options_.resolve(name);
      lookup.Update(found.status());
      if (found.ok()) known[name] = *found;
      addresses.insert(known[name].begin(), known[name].end());
    }
    std::unique_lock lock(mutex_);
    if (!lookup.ok() && lookup != lookup_) LogWarning("--render-workers: %s", lookup.message());
    lookup_ = lookup;
    List(addresses);
    changed_.wait_for(lock, stop, kLookupPeriod, [] { return false; });
  }
}

// Only this thread removes workers, because gRPC crashes if a channel is destroyed in a callback.
void WorkerScheduler::KeepProbing(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    std::vector<Worker*> due;
    std::vector<Link> gone;
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, stop, kProbePeriod,
                      [&] { return std::exchange(has_unprobed_, false); });
    for (auto entry = workers_.begin(); entry != workers_.end();) {
      Worker& worker = (entry++)->second;
      if (worker.probe) continue;
      if (worker.listed) {
        worker.probe = std::make_shared<Probe>();
        due.push_back(&worker);
      } else if (worker.reservations == 0) {
        workers_.erase(gone.emplace_back(std::move(worker.link)).address);
      }
    }
    lock.unlock();
    for (Worker* worker : due) StartProbe(*worker);
  }
}

void WorkerScheduler::StartProbe(Worker& worker) {
  Probe& probe = *worker.probe;
  probe.context.set_deadline(std::chrono::system_clock::now() + kAnswerTimeout);
  worker.link.stub->async()->Describe(
      &probe.context, &probe.request, &probe.answer,
      [this, &worker, &probe](const grpc::Status& status) {
        const absl::Status outcome = OutcomeOf(status, probe.context);
        const std::lock_guard lock(mutex_);
        RecordStatus(worker, outcome.ok() ? IfUsable(probe.answer) : outcome);
        worker.probe.reset();
      });
}

void WorkerScheduler::List(const std::set<std::string>& addresses) {
  for (auto& [address, worker] : workers_) {
    if (worker.listed && !addresses.contains(address)) {
      LogInfo("render worker %s is no longer listed", address);
    }
    worker.listed = addresses.contains(address);
  }
  for (const std::string& address : addresses) {
    if (workers_.contains(address)) continue;
    const auto channel = OpenPodChannel(address, options_.tls, kAnswerTimeout);
    workers_[address] = {.link = {address, channel, draw::DrawService::NewStub(channel)},
                         .info = absl::UnavailableError("it has not answered yet")};
    has_unprobed_ = true;
  }
  UpdateTotals();
}

void WorkerScheduler::RecordStatus(Worker& worker, absl::StatusOr<draw::WorkerInfo> info) {
  const std::string& address = worker.link.address;
  if (worker.listed && (!worker.probed || worker.info.ok() != info.ok())) {
    info.ok() ? LogInfo("render worker %s draws on %s", address, info->device_name())
              : LogWarning("render worker %s is passed over: %s", address, info.status().message());
  }
  worker.probed = true;
  worker.info = std::move(info);
  UpdateTotals();
}

void WorkerScheduler::UpdateTotals() {
  const auto rank = [](const draw::WorkerInfo& info) {
    return std::tuple_cat(std::tuple(!info.software()),
                          std::tie(info.device_name(), info.device_version()));
  };
  const draw::WorkerInfo* first = nullptr;
  int ready = 0;
  for (const auto& [address, worker] : workers_) {
    if (!worker.ready()) continue;
    ++ready;
    if (first == nullptr || rank(*worker.info) < rank(*first)) first = &*worker.info;
  }
  if (first != nullptr) {
    device_ = {.name = first->device_name(),
               .version = first->device_version(),
               .software = first->software()};
  }
  if (ready == 0 && ready_ > 0) awaited_until_ = Clock::now() + kAnswerTimeout;
  ready_ = ready;
  Metrics().render_workers.Set(ready);
  changed_.notify_all();
}

// Among equally busy workers, it picks the one that has gone longest without a picture.
WorkerScheduler::Worker* WorkerScheduler::LeastBusy(const std::set<std::string>& avoided,
                                                    bool& any_ready) {
  const auto rank = [](const Worker& worker) {
    const double load = static_cast<double>(worker.reservations) / worker.info->threads();
    return std::tuple(worker.info->draining(), load, worker.last_turn);
  };
  Worker* best = nullptr;
  for (auto& [address, worker] : workers_) {
    // The channel knows of a closed connection before the next probe does.
    if (!worker.ready() || worker.link.channel->GetState(false) != GRPC_CHANNEL_READY) continue;
    any_ready = true;
    if (avoided.contains(address)) continue;
    if (best == nullptr || rank(worker) < rank(*best)) best = &worker;
  }
  return best;
}

// Callers see this, so it names no worker's address. The log does.
absl::Status WorkerScheduler::NoWorker() const {
  absl::Status cause = lookup_.value_or(absl::UnavailableError("DNS does not answer"));
  for (const auto& [address, worker] : workers_) {
    if (worker.listed) cause.Update(worker.info.status());
  }
  return Unavailable("NO_RENDER_WORKER", "no render worker can draw (--render-workers): %s",
                     cause.ok() ? "none is connected" : cause.message());
}

}  // namespace orrery::server
