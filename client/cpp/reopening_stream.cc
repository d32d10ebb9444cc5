#include "client/cpp/reopening_stream.h"

#include <google/protobuf/message.h>

#include <utility>

namespace orrery::client {

ReopeningStream::ReopeningStream(rpc::Caller caller, Retries retries, std::string method,
                                 const rpc::Message& request, Resume resume)
    : caller_(std::move(caller)),
      method_(std::move(method)),
      resume_(std::move(resume)),
      retries_(std::move(retries)),
      request_(request.New()) {
  request_->CopyFrom(request);
  Open();
}

ReopeningStream::~ReopeningStream() = default;

bool ReopeningStream::Read(rpc::Message& message) {
  while (!outcome_) {
    if (stream_->Read(message)) {
      retries_.After(absl::OkStatus());
      if (resume_) resume_(message, *request_);
      return true;
    }
    absl::Status outcome = stream_->Finish();
    if (!Reopen(outcome)) outcome_ = std::move(outcome);
  }
  return false;
}

// Whoever calls this has stopped reading, so the stream is not opened again.
absl::Status ReopeningStream::Finish() {
  if (!outcome_) outcome_ = stream_->Finish();
  return *outcome_;
}

void ReopeningStream::Cancel() {
  const std::lock_guard lock(mutex_);
  cancelled_ = true;
  stream_->Cancel();
  on_cancel_.notify_all();
}

void ReopeningStream::Open() {
  std::unique_lock lock(mutex_);
  stream_.emplace(caller_.Open(method_));
  if (cancelled_) stream_->Cancel();
  lock.unlock();
  stream_->Write(*request_, /*last=*/true);
}

bool ReopeningStream::Reopen(const absl::Status& outcome) {
  std::unique_lock lock(mutex_);
  if (cancelled_) return false;
  const std::optional<Retries::Seconds> pause = retries_.After(outcome);
  if (!pause || on_cancel_.wait_for(lock, *pause, [&] { return cancelled_; })) return false;
  lock.unlock();
  Open();
  return true;
}

}  // namespace orrery::client
