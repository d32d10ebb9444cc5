#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>

#include "client/cpp/replica/connection.h"
#include "orrery/v1/session.pb.h"

namespace orrery::client {

// Tells the server how far a Replica has read. It has a thread of its own, so that reading never
// waits for a round trip.
class Acknowledger {
 public:
  // `request` has the world and the window.
  Acknowledger(SessionConnection& connection, const v1::SubscribeRequest& request);
  ~Acknowledger() { Close(); }

  // Takes each update once it has been applied.
  void Note(const v1::SessionUpdate& update);
  // Sends nothing more. Any thread may call it.
  void Stop();
  // Also waits for the call in progress, so cancel that first.
  void Close();

 private:
  using Lock = std::unique_lock<std::mutex>;

  bool IsDue() const { return latest_.sequence() >= acknowledged_ + interval_; }
  // Returns false if an acknowledgement is `unanswered` and updates have stopped before one is due.
  bool AwaitDue(Lock& lock, bool unanswered);
  void KeepAcknowledging();

  SessionConnection& connection_;
  const uint32_t interval_;  // In updates.

  std::mutex mutex_;
  std::condition_variable wake_;
  v1::AcknowledgeRequest latest_;  // For the last update that was noted.
  uint64_t acknowledged_ = 0;
  bool can_stream_ = false;
  bool stopped_ = false;

  std::thread thread_;
};

}  // namespace orrery::client
