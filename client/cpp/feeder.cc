#include "client/cpp/feeder.h"

#include <utility>

namespace orrery::client {

Feeder::Feeder(rpc::Stream stream, std::string world, OnAnswer on_answer)
    : stream_(std::move(stream)), world_(std::move(world)), on_answer_(std::move(on_answer)) {}

Feeder::~Feeder() {
  stream_.Cancel();
  if (reader_.joinable()) reader_.join();
}

bool Feeder::Write(v1::ApplyRequest batch) {
  if (finished_) return false;
  batch.set_world(world_);
  const bool written = stream_.Write(batch);
  if (!reader_.joinable()) reader_ = std::thread(&Feeder::ReadAnswers, this);
  return written;
}

absl::Status Feeder::Finish() {
  if (!std::exchange(finished_, true)) {
    stream_.CloseWrites();
    if (reader_.joinable()) reader_.join();
  }
  ORRERY_RETURN_IF_ERROR(stream_.Finish());
  return first_refusal_;
}

void Feeder::ReadAnswers() {
  v1::ApplyStreamResponse answer;
  while (stream_.Read(answer)) {
    if (answer.has_error() && first_refusal_.ok()) {
      const auto& error = answer.error();
      first_refusal_ = MakeError(static_cast<absl::StatusCode>(error.code()), error.reason(),
                                 absl::StrFormat("batch %d: %s", answer.batch(), error.message()));
    }
    if (on_answer_) on_answer_(answer);
  }
}

}  // namespace orrery::client
