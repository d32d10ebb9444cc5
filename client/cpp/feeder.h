#pragma once

#include <absl/status/status.h>

#include <functional>
#include <string>
#include <thread>

#include "orrery/v1/world.pb.h"
#include "proto/rpc/caller.h"

namespace orrery::client {

// Writes batches of commands to a world without waiting for each to be answered. Client::Feed makes
// one. Use it from one thread at a time. Destroying it before Finish may lose the last batches.
class Feeder {
 public:
  // Sees each batch's answer, in order, on the feeder's own thread.
  using OnAnswer = std::function<void(const v1::ApplyStreamResponse&)>;

  Feeder(rpc::Stream stream, std::string world, OnAnswer on_answer);
  ~Feeder();

  // Fills in the batch's `world`. It blocks only while the server is behind. False if the stream
  // has ended; Finish tells why. A bad batch does not end it.
  bool Write(v1::ApplyRequest batch);

  // Waits until every batch is answered. The error is the stream's, or else the first bad batch's.
  absl::Status Finish();

 private:
  void ReadAnswers();

  rpc::Stream stream_;
  std::string world_;
  OnAnswer on_answer_;
  absl::Status first_refusal_;  // Belongs to the reader while that runs.
  bool finished_ = false;
  std::thread reader_;  // Starts with the first batch, as the call does.
};

}  // namespace orrery::client
