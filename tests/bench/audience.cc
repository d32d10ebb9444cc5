#include "tests/bench/audience.h"

#include <grpcpp/alarm.h>
#include <grpcpp/grpcpp.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "orrery/v1/session.grpc.pb.h"
#include "orrery/v1/world.grpc.pb.h"
#include "proto/rpc/link.h"
#include "proto/wire/geometry/geometry.h"
#include "sim/base/error.h"

namespace orrery::bench {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

}  // namespace

// The thread holds the mutex while it calls a client.
struct Audience::Shared {
  // A tag of the queue.
  using Completion = std::function<void(bool ok)>;

  void Serve() {
    void* tag = nullptr;
    for (bool ok = false; queue.Next(&tag, &ok);) {
      const std::lock_guard lock(mutex);
      if (!leaving) (*static_cast<Completion*>(tag))(ok);
      changed.notify_all();
    }
  }

  grpc::CompletionQueue queue;
  std::vector<std::unique_ptr<Client>> clients;
  // The queue parses a message as it hands out its tag, so one serves every client.
  v1::SessionUpdate update;
  client::Mirror mirror;
  std::mutex mutex;
  std::condition_variable changed;
  absl::Status status;
  int64_t in_view = 0;
  int64_t events = 0;
  Steering steering;  // Empty while they do not steer.
  Clock::time_point steering_start;
  Seconds steer_interval{};
  std::vector<double> steer_seconds;
  bool leaving = false;
  std::thread thread;
};

class Audience::Client {
 public:
  Client(Shared& shared, const std::shared_ptr<grpc::Channel>& channel, std::string token,
         const v1::SubscribeRequest& request)
      : shared_(shared),
        index_(shared.clients.size()),
        token_(std::move(token)),
        stub_(channel),
        world_stub_(channel),
        half_window_(std::max(request.max_unacknowledged() / 2, 1U)) {
    Authorize(context_);
    Authorize(acknowledgements_context_);
    acknowledgement_.set_world(request.world());
    stream_ = stub_.AsyncSubscribe(&context_, request, &shared.queue, &on_started_);
    acknowledgements_ = stub_.AsyncAcknowledgeStream(&acknowledgements_context_, &answer_,
                                                     &shared.queue, &on_acknowledged_);
  }

  bool Has(uint64_t revision) const { return revision_ >= revision; }

  // The clients' steers are spread evenly over each interval.
  void AwaitNextSteer() {
    if (!shared_.steering) return;
    const double phase = static_cast<double>(index_) / shared_.clients.size();
    const double intervals = (Clock::now() - shared_.steering_start) / shared_.steer_interval;
    // One that fell due during the last call goes at once.
    steer_number_ = std::max(steer_number_ + 1, std::floor(intervals - phase));
    const Seconds wait = (steer_number_ + phase - intervals) * shared_.steer_interval;
    alarm_.Set(
        &shared_.queue,
        std::chrono::system_clock::now() + std::chrono::ceil<std::chrono::microseconds>(wait),
        &on_steer_due_);
  }

  void Cancel() {
    alarm_.Cancel();
    if (steer_context_) steer_context_->TryCancel();
    context_.TryCancel();
    acknowledgements_context_.TryCancel();
  }

 private:
  void Authorize(grpc::ClientContext& context) const {
    if (!token_.empty()) context.AddMetadata("authorization", "Bearer " + token_);
  }

  void ReadOn(bool ok) {
    if (ok) return stream_->Read(&update_, &on_update_);
    shared_.status.Update(Unavailable("CLIENTS_LOST", "a client's stream has ended"));
  }

  void TakeUpdate() {
    if (acknowledgement_.session().empty()) {
      acknowledgement_.set_session(update_.session());
      steer_.set_world(acknowledgement_.world());
      steer_.set_session(update_.session());
      steer_.add_commands()->mutable_steer()->set_entity(update_.avatar());
    }
    if (update_.synced() && update_.backlog() == 0) revision_ = update_.revision();
    sequence_ = update_.sequence();
    shared_.in_view += update_.entered_size() - update_.left_size();
    shared_.events += update_.events_size();
    if (index_ == 0) shared_.status.Update(shared_.mirror.Apply(update_));
    AcknowledgeIfDue();
  }

  void AcknowledgeIfDue() {
    if (writing_ || sequence_ < acknowledgement_.sequence() + half_window_) return;
    writing_ = true;
    acknowledgement_.set_sequence(sequence_);
    acknowledgements_->Write(acknowledgement_, &on_acknowledged_);
  }

  void OnWritten(bool ok) {
    writing_ = !ok;
    if (ok) return AcknowledgeIfDue();
    shared_.status.Update(Unavailable("CLIENTS_LOST", "a client's AcknowledgeStream has ended"));
  }

  void Steer() {
    if (!shared_.steering) return;
    steered_at_ = Clock::now();
    wire::ToProto(shared_.steering(index_, Seconds(steered_at_ - shared_.steering_start).count()),
                  steer_.mutable_commands(0)->mutable_steer()->mutable_velocity());
    Authorize(steer_context_.emplace());
    world_stub_.AsyncApply(&*steer_context_, steer_, &shared_.queue)
        ->Finish(&steer_answer_, &steer_status_, &on_steered_);
  }

  void OnSteered() {
    if (!steer_status_.ok()) {
      return shared_.status.Update(
          Unavailable("STEER_FAILED", "a steer failed: %s", steer_status_.error_message()));
    }
    shared_.steer_seconds.push_back(Seconds(Clock::now() - steered_at_).count());
    AwaitNextSteer();
  }

  Shared& shared_;
  const size_t index_;
  const std::string token_;
  v1::SessionService::Stub stub_;
  v1::WorldService::Stub world_stub_;
  const uint32_t half_window_;
  uint64_t sequence_ = 0;
  uint64_t revision_ = 0;

  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientAsyncReader<v1::SessionUpdate>> stream_;
  v1::SessionUpdate& update_ = shared_.update;

  grpc::ClientContext acknowledgements_context_;
  std::unique_ptr<grpc::ClientAsyncWriter<v1::AcknowledgeRequest>> acknowledgements_;
  v1::AcknowledgeRequest acknowledgement_;
  v1::AcknowledgeResponse answer_;
  bool writing_ = true;  // Or the stream has not yet started.

  grpc::Alarm alarm_;
  double steer_number_ = 0;
  Clock::time_point steered_at_;
  std::optional<grpc::ClientContext> steer_context_;
  v1::ApplyRequest steer_;
  v1::ApplyResponse steer_answer_;
  grpc::Status steer_status_;

  Shared::Completion on_steer_due_ = [this](bool /*ok*/) { Steer(); };
  Shared::Completion on_steered_ = [this](bool /*ok*/) { OnSteered(); };
  Shared::Completion on_started_ = [this](bool ok) { ReadOn(ok); };
  Shared::Completion on_acknowledged_ = [this](bool ok) { OnWritten(ok); };
  Shared::Completion on_update_ = [this](bool ok) {
    if (ok) TakeUpdate();
    ReadOn(ok);
  };
};

Audience::Audience(const std::string& address, const std::vector<v1::SubscribeRequest>& requests,
                   const Credentials& credentials)
    : shared_(std::make_unique<Shared>()) {
  for (size_t i = 0; i < requests.size(); ++i) {
    shared_->clients.push_back(std::make_unique<Client>(
        *shared_, rpc::OpenChannel(address, {.ca_pem = credentials.ca_pem}),
        credentials.tokens.empty() ? "" : credentials.tokens[i], requests[i]));
  }
  shared_->thread = std::thread([&shared = *shared_] { shared.Serve(); });
}

Audience::~Audience() { Leave(); }

absl::Status Audience::AwaitRevision(uint64_t revision) {
  std::unique_lock lock(shared_->mutex);
  const auto has_it = [&](const auto& client) { return client->Has(revision); };
  shared_->changed.wait(
      lock, [&] { return !shared_->status.ok() || std::ranges::all_of(shared_->clients, has_it); });
  return shared_->status;
}

void Audience::StartSteering(double rate_hz, Steering steering) {
  const std::lock_guard lock(shared_->mutex);
  shared_->steering = std::move(steering);
  shared_->steering_start = Clock::now();
  shared_->steer_interval = Seconds(1 / rate_hz);
  for (const auto& client : shared_->clients) client->AwaitNextSteer();
}

void Audience::StopSteering() {
  const std::lock_guard lock(shared_->mutex);
  shared_->steering = nullptr;
}

std::vector<double> Audience::TakeSteerSeconds() {
  const std::lock_guard lock(shared_->mutex);
  return std::exchange(shared_->steer_seconds, {});
}

int64_t Audience::in_view() const {
  const std::lock_guard lock(shared_->mutex);
  return shared_->in_view;
}

int64_t Audience::events() const {
  const std::lock_guard lock(shared_->mutex);
  return shared_->events;
}

const client::Mirror& Audience::Leave() {
  if (!shared_->thread.joinable()) return shared_->mirror;
  {
    const std::lock_guard lock(shared_->mutex);
    shared_->leaving = true;
    for (const auto& client : shared_->clients) client->Cancel();
  }
  shared_->queue.Shutdown();
  shared_->thread.join();
  return shared_->mirror;
}

}  // namespace orrery::bench
