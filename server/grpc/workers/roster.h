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
#include "server/grpc/workers/worker_pool.h"

namespace orrery::server {

// Which render workers there are, which of them can draw, and how busy this server keeps each. One
// thread follows the names, and another asks every worker how it is. Any thread may call anything.
class Roster {
 public:
  struct Link {
    std::string address;
    std::shared_ptr<grpc::Channel> channel;
    std::unique_ptr<draw::DrawService::Stub> stub;
  };
  // A worker counts as busier while a lease on it lives. None may outlive the roster.
  using Lease = std::shared_ptr<const Link>;

  // Waits a moment for the first answers.
  explicit Roster(WorkerPoolOptions options);
  ~Roster();

  // The least busy worker whose address is not to be `avoided`; null if there are only those. If
  // none can draw, it gives them a moment to come back.
  absl::StatusOr<Lease> Take(const std::set<std::string>& avoided, const std::stop_token& stop);
  // Passes over a worker that has failed, until it next says that it is well.
  void Doubt(const Link& link, const absl::Status& failure);

  // As in RenderWorkers.
  int capacity() const;
  absl::Status Health() const;
  absl::StatusOr<render::Device> device() const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Question {
    grpc::ClientContext context;
    draw::DescribeRequest request;
    draw::WorkerInfo answer;
  };

  struct Member {
    bool ready() const { return listed && info.ok(); }

    Link link;
    absl::StatusOr<draw::WorkerInfo> info;  // Its last answer.
    bool heard = false;                     // Whether there has been one, or a failure.
    bool listed = true;                     // One that no name gives only finishes what it has.
    std::shared_ptr<Question> question;     // While one is open.
    int leases = 0;
    uint64_t last_turn = 0;
  };

  void FollowNames(const std::stop_token& stop);
  void KeepAsking(const std::stop_token& stop);
  void Ask(Member& member);

  // These need the mutex.
  void List(const std::set<std::string>& addresses);
  void Hear(Member& member, absl::StatusOr<draw::WorkerInfo> info);
  void TakeStock();
  Member* LeastBusy(const std::set<std::string>& avoided, bool& any_ready);
  absl::Status NoWorker() const;

  const WorkerPoolOptions options_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<std::string, Member> members_;  // By address.
  std::optional<absl::Status> lookup_;     // How the last one went.
  bool newcomers_ = false;                 // Some have yet to be asked.
  uint64_t turns_ = 0;

  int ready_ = 0;
  std::optional<render::Device> device_;  // It stays when the last worker goes.
  Clock::time_point awaited_until_;       // How long pictures then wait for one.

  std::jthread follower_;
  std::jthread asker_;
};

// What a call to a worker ended with. It has a reason only if the worker itself answered.
absl::Status OutcomeOf(const grpc::Status& status, const grpc::ClientContext& context);

}  // namespace orrery::server
