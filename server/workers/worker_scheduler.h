#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <thread>

#include "orrery/draw/draw.grpc.pb.h"
#include "render/gl/device.h"
#include "server/workers/worker_pool.h"

namespace orrery::server {

// Which render workers there are, which of them can draw, and how busy this server keeps each. One
// thread resolves the names, and another probes every worker. Any thread may call anything.
class WorkerScheduler {
 public:
  struct Link {
    std::string address;
    std::shared_ptr<grpc::Channel> channel;
    std::unique_ptr<draw::DrawService::Stub> stub;
  };
  // A worker counts as busier while a reservation on it lives. None may outlive the scheduler.
  using Reservation = std::shared_ptr<const Link>;

  // Waits a moment for the first answers.
  explicit WorkerScheduler(WorkerPoolOptions options);
  ~WorkerScheduler();

  // The least busy worker whose address is not to be `avoided`; null if there are only those. If
  // none can draw, it gives them a moment to come back.
  absl::StatusOr<Reservation> Take(const std::set<std::string>& avoided,
                                   const std::stop_token& stop);
  // Leaves out a worker that has failed, until a probe of it succeeds.
  void ReportFailure(const Link& link, const absl::Status& failure);

  // As in RenderWorkers.
  int capacity() const;
  absl::Status Health() const;
  absl::StatusOr<render::Device> device() const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Probe {
    grpc::ClientContext context;
    draw::DescribeRequest request;
    draw::WorkerInfo answer;
  };

  struct Worker {
    bool ready() const { return listed && info.ok(); }

    Link link;
    absl::StatusOr<draw::WorkerInfo> info;  // The result of its last probe.
    bool probed = false;                    // Whether `info` has been set.
    bool listed = true;                     // If no name resolves to it, it gets no new pictures.
    std::shared_ptr<Probe> probe;           // The one in flight, or null.
    int reservations = 0;
    uint64_t last_turn = 0;
  };

  void KeepResolving(const std::stop_token& stop);
  void KeepProbing(const std::stop_token& stop);
  void StartProbe(Worker& worker);

  // These need the mutex.
  void List(const std::set<std::string>& addresses);
  void RecordStatus(Worker& worker, absl::StatusOr<draw::WorkerInfo> info);
  void UpdateTotals();
  Worker* LeastBusy(const std::set<std::string>& avoided, bool& any_ready);
  absl::Status NoWorker() const;

  const WorkerPoolOptions options_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<std::string, Worker> workers_;  // By address.
  std::optional<absl::Status> lookup_;     // The outcome of the last DNS lookup.
  bool has_unprobed_ = false;              // Some workers are new.
  uint64_t turns_ = 0;

  int ready_ = 0;
  std::optional<render::Device> device_;  // Kept when the last worker goes.
  Clock::time_point awaited_until_;       // Pictures wait until then for a worker to return.

  std::jthread resolver_;
  std::jthread prober_;
};

// What a call to a worker ended with. It has a reason only if the worker itself answered.
absl::Status OutcomeOf(const grpc::Status& status, const grpc::ClientContext& context);

}  // namespace orrery::server
