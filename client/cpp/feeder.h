#pragma once

#include <absl/status/status.h>

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "client/cpp/retries.h"
#include "orrery/v1/world.pb.h"
#include "proto/rpc/caller.h"

namespace orrery::client {

// Writes batches of commands to a world without waiting for each to be answered. When its stream
// breaks, it opens another and sends again what was unanswered. Client::Feed makes one. Use it from
// one thread at a time. Destroying it before Finish may lose the last batches.
class Feeder {
 public:
  // Sees each batch's answer, once and in order, on the feeder's own thread.
  using OnAnswer = std::function<void(const v1::ApplyStreamResponse&)>;

  Feeder(rpc::Caller caller, Retries retries, std::string world, OnAnswer on_answer);
  ~Feeder();

  // Fills in the batch's `world`, and its `request_id` if it has none. It blocks only while the
  // server is far behind or away. False if the feeder has given up; Finish tells why. A bad batch
  // does not end it.
  bool Write(v1::ApplyRequest batch);

  // Waits until every batch is answered. The error is why it gave up, or else the first bad
  // batch's.
  absl::Status Finish();

 private:
  using Lock = std::unique_lock<std::mutex>;

  void KeepFeeding();
  absl::Status FeedOneStream(Lock& lock);
  bool SendNext(Lock& lock);
  absl::Status ReadAnswers();

  const rpc::Caller caller_;
  const std::string world_;
  const OnAnswer on_answer_;

  // These belong to the feeder's thread while that runs.
  Retries retries_;
  uint64_t answered_ = 0;
  absl::Status first_refusal_;

  std::mutex mutex_;
  std::condition_variable changed_;
  // Shared, because a batch's answer may come before its write has returned.
  std::deque<std::shared_ptr<const v1::ApplyRequest>> unanswered_;
  size_t sent_ = 0;  // How many of those have gone into the stream.
  std::optional<rpc::Stream> stream_;
  bool stream_ended_ = false;
  bool finishing_ = false;
  std::optional<absl::Status> outcome_;
  std::thread thread_;
};

}  // namespace orrery::client
