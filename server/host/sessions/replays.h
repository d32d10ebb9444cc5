#pragma once

#include <absl/status/statusor.h>

#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>
#include <utility>

#include "server/host/sessions/publisher.h"
#include "server/host/sessions/session_record.h"
#include "server/host/sessions/sessions.h"

namespace orrery::server {

// Starts, controls and ends the replays of one world's sessions. It belongs to the world's strand.
class Replays {
 public:
  // The references outlive it. `count` is the number of replays in the whole server.
  Replays(WorldHost& host, const SessionOptions& options, Publisher& publisher,
          std::shared_ptr<std::atomic<size_t>> count)
      : host_(host), options_(options), publisher_(publisher), count_(std::move(count)) {}

  // The replay that `request` asks for, if any. `record` is null if the session has yet to start.
  absl::StatusOr<std::optional<ReplayRecord>> RequestedBy(const v1::SubscribeRequest& request,
                                                          const SessionRecord* record,
                                                          bool of_player);
  // Plays the record's replay to its stream, if it has a stream.
  void Play(SessionRecord& record);
  absl::Status Control(SessionRecord& record, const v1::ControlReplayRequest& request,
                       v1::ControlReplayResponse* response);

  // The moment that the session shows, or nothing if it follows the present.
  static std::optional<Moment> ShownMoment(SessionRecord& record);

 private:
  absl::StatusOr<ReplayRecord> NewReplay(const SessionRecord* record, const Moment& moment,
                                         double pace, bool of_player);
  void GoLive(SessionRecord& record);

  WorldHost& host_;
  const SessionOptions& options_;
  Publisher& publisher_;
  std::shared_ptr<std::atomic<size_t>> count_;
};

}  // namespace orrery::server
