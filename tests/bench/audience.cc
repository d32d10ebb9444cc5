#include "tests/bench/audience.h"

#include <grpcpp/grpcpp.h>

#include <algorithm>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "orrery/v1/session.grpc.pb.h"
#include "proto/rpc/link.h"
#include "sim/base/error.h"

namespace orrery::bench {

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
  bool leaving = false;
  std::thread thread;
};

class Audience::Client {
 public:
  Client(Shared& shared, const std::string& address, const v1::SubscribeRequest& request)
      : shared_(shared),
        stub_(rpc::OpenChannel(address)),
        half_window_(std::max(request.max_unacknowledged() / 2, 1U)),
        decodes_(shared.clients.empty()) {
    acknowledgement_.set_world(request.world());
    stream_ = stub_.AsyncSubscribe(&context_, request, &shared.queue, &on_started_);
    acknowledgements_ = stub_.AsyncAcknowledgeStream(&acknowledgements_context_, &answer_,
                                                     &shared.queue, &on_acknowledged_);
  }

  bool Has(uint64_t revision) const { return revision_ >= revision; }

  void Cancel() {
    context_.TryCancel();
    acknowledgements_context_.TryCancel();
  }

 private:
  void ReadOn(bool ok) {
    if (ok) return stream_->Read(&update_, &on_update_);
    shared_.status.Update(Unavailable("CLIENTS_LOST", "a client's stream has ended"));
  }

  void TakeUpdate() {
    if (acknowledgement_.session().empty()) acknowledgement_.set_session(update_.session());
    if (update_.synced() && update_.backlog() == 0) revision_ = update_.revision();
    sequence_ = update_.sequence();
    shared_.in_view += update_.entered_size() - update_.left_size();
    shared_.events += update_.events_size();
    if (decodes_) shared_.status.Update(shared_.mirror.Apply(update_));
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

  Shared& shared_;
  v1::SessionService::Stub stub_;
  const uint32_t half_window_;
  const bool decodes_;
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

  Shared::Completion on_started_ = [this](bool ok) { ReadOn(ok); };
  Shared::Completion on_acknowledged_ = [this](bool ok) { OnWritten(ok); };
  Shared::Completion on_update_ = [this](bool ok) {
    if (ok) TakeUpdate();
    ReadOn(ok);
  };
};

Audience::Audience(const std::string& address, const std::vector<v1::SubscribeRequest>& requests)
    : shared_(std::make_unique<Shared>()) {
  for (const v1::SubscribeRequest& request : requests) {
    shared_->clients.push_back(std::make_unique<Client>(*shared_, address, request));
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
