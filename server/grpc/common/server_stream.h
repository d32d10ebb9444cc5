#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/server_callback.h>

#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "server/grpc/common/call_context.h"
#include "server/grpc/common/unary_call.h"
#include "server/host/common/stream_writer.h"

namespace orrery::server {

// A server-streaming call as a StreamWriter. It keeps gRPC's rules (one write in flight, and one
// Finish, after it) and finishes itself when cancelled, so it never holds up a shutdown.
//
//   auto stream = ServerStream<v1::Event>::Open(context);
//   HandOver(stream);
//   return stream.get();
template <typename Message>
class ServerStream final : public grpc::ServerWriteReactor<Message>, public StreamWriter<Message> {
 public:
  using Listener = typename StreamWriter<Message>::Listener;

  static std::shared_ptr<ServerStream> Open(grpc::CallbackServerContext* context) {
    std::shared_ptr<ServerStream> stream(new ServerStream(context));
    stream->self_ = stream;
    CallContext::Of(context).close = [weak = std::weak_ptr(stream)](const absl::Status& why) {
      if (const auto open = weak.lock()) open->Close(why);
    };
    return stream;
  }

  void Listen(Listener listener) override {
    std::unique_lock lock(mutex_);
    if (context_ != nullptr) {
      listener_ = std::move(listener);
      return;
    }
    lock.unlock();
    if (listener.gone) listener.gone();
  }

  bool ready() const override {
    const std::lock_guard lock(mutex_);
    return !writing_ && !outcome_;
  }

  bool Send(Message message) override {
    {
      const std::lock_guard lock(mutex_);
      if (writing_ || outcome_) return false;
      writing_ = true;
    }
    message_ = std::move(message);
    this->StartWrite(&message_);
    return true;
  }

  void Close(const absl::Status& status) override {
    {
      const std::lock_guard lock(mutex_);
      if (outcome_) return;
      outcome_ = status;
      if (writing_) return;
    }
    FinishWithOutcome();
  }

  void Abort() override {
    const std::lock_guard lock(mutex_);
    if (context_ != nullptr) context_->TryCancel();
  }

 private:
  explicit ServerStream(grpc::CallbackServerContext* context) : context_(context) {}

  void FinishWithOutcome() { this->Finish(ToGrpc(*context_, *outcome_)); }

  void OnWriteDone(bool ok) override {
    Message().Swap(&message_);  // Freed here, while it is in the cache, and not in the next tick.
    std::unique_lock lock(mutex_);
    writing_ = false;
    if (!ok && !outcome_) outcome_ = absl::CancelledError();
    const bool closed = outcome_.has_value();
    lock.unlock();
    if (closed) {
      FinishWithOutcome();
    } else if (listener_.ready) {
      listener_.ready();
    }
  }

  void OnCancel() override { Close(absl::CancelledError()); }

  void OnDone() override {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<ServerStream> keep_alive = std::move(self_);
    Listener listener = std::move(listener_);
    context_ = nullptr;
    lock.unlock();
    if (listener.gone) listener.gone();
  }

  mutable std::mutex mutex_;
  grpc::CallbackServerContext* context_;  // Null once the call is done.
  std::shared_ptr<ServerStream> self_;    // Keeps this alive until gRPC is done with it.
  Listener listener_;
  Message message_;  // Belongs to the write in flight.
  bool writing_ = false;
  std::optional<absl::Status> outcome_;
  Counted counted_{Metrics().open_streams};
};

}  // namespace orrery::server
