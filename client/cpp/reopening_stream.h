#pragma once

#include <absl/status/status.h>

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "client/cpp/retries.h"
#include "proto/rpc/caller.h"

namespace orrery::client {

// The responses of a server-streaming method, which it calls again after each outage.
class ReopeningStream final : public rpc::Reader {
 public:
  // Sees each response, and changes the request so that a new call would go on after it.
  using Resume = std::function<void(const rpc::Message& response, rpc::Message& request)>;

  ReopeningStream(rpc::Caller caller, Retries retries, std::string method,
                  const rpc::Message& request, Resume resume = {});
  ~ReopeningStream() override;

  bool Read(rpc::Message& message) override;
  absl::Status Finish() override;
  void Cancel() override;

 private:
  void Open();
  // Takes the outcome of a call. Returns whether it has opened another.
  bool Reopen(const absl::Status& outcome);

  const rpc::Caller caller_;
  const std::string method_;
  const Resume resume_;
  Retries retries_;
  std::unique_ptr<rpc::Message> request_;
  std::optional<absl::Status> outcome_;

  std::mutex mutex_;  // For `cancelled_`, and for replacing `stream_` while another thread cancels.
  std::condition_variable on_cancel_;
  std::optional<rpc::Stream> stream_;
  bool cancelled_ = false;
};

}  // namespace orrery::client
