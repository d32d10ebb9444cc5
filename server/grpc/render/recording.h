#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "orrery/v1/render.pb.h"
#include "server/host/common/stream_writer.h"
#include "server/host/pictures/queue/caller.h"

namespace orrery::server {

// Sends the progress of one picture, and then its file in pieces. A slow reader misses counts, but
// no piece. Any thread may call anything.
class Recording : public std::enable_shared_from_this<Recording> {
 public:
  using Writer = StreamWriter<v1::RecordingUpdate>;

  static std::shared_ptr<Recording> Start(std::shared_ptr<Writer> writer);

  // These two go to whatever makes the picture. The caller stops waiting when the reader leaves.
  Caller CallerAt(std::string address);
  PictureReply Reply();

 private:
  explicit Recording(std::shared_ptr<Writer> writer) : writer_(std::move(writer)) {}

  // It takes the held lock, and releases it before it calls the writer.
  void SendIfReady(std::unique_lock<std::mutex> lock);

  const std::shared_ptr<Writer> writer_;
  std::stop_source gone_;

  std::mutex mutex_;
  bool ready_ = true;    // The writer has no message in flight.
  bool unsent_ = false;  // There is something new to send.
  int frames_drawn_ = 0;
  int frames_ = 0;
  std::optional<v1::Picture> picture_;
  size_t bytes_sent_ = 0;
};

}  // namespace orrery::server
