#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "client/cpp/mirror/mirror.h"
#include "orrery/v1/session.pb.h"
#include "orrery/v1/world.pb.h"
#include "proto/rpc/caller.h"

namespace orrery::client {

struct ReplicaOptions {
  // They run on the replica's thread, inside Read. They may call anything but Close and the Waits.
  Mirror::Callbacks callbacks;
  // Told why, on that thread, each time that the replica is about to connect again.
  std::function<void(const absl::Status&)> on_disconnect;
  // Whether to connect again after a stream that had started breaks.
  bool reconnect = true;
  // Whether to download the rigs of the models in view. ENCODING_PREDICTED always does.
  bool download_rigs = true;
  // How far DisplayTime runs behind the server, so that there is an update on each side of it.
  double delay_seconds = 0.1;
  // Whether to ask for FEATURE_QUIET_TICKS. Without it, on_update runs for every tick.
  bool quiet_ticks = true;
  // Told why the server refused a Steer, on a thread of the replica's. It may not call Close.
  std::function<void(const absl::Status&)> on_steer_refused;
};

// A live copy of one view of a world. It subscribes on a thread of its own, acknowledges updates,
// keeps a clock in step with the server's, and resumes its session when the connection breaks. Any
// thread may call anything.
class Replica {
 public:
  // `caller` is usually Client::caller(). If `request` leaves max_unacknowledged at 0, it
  // becomes 30.
  Replica(const rpc::Caller& caller, v1::SubscribeRequest request, ReplicaOptions options = {});
  ~Replica();

  // No update is applied while `read` runs.
  void Read(absl::FunctionRef<void(const Mirror&)> read) const;

  // These return early, with the reason, if the replica ends.
  absl::Status WaitUntil(absl::FunctionRef<bool(const Mirror&)> condition,
                         std::chrono::milliseconds timeout = std::chrono::seconds(30)) const;
  absl::Status WaitUntilSynced(std::chrono::milliseconds timeout = std::chrono::seconds(30)) const;
  // Waits for it to end: OK after Close, and otherwise why it gave up.
  absl::Status Wait() const;

  // The world time of the server's latest tick, as it would reach us now without jitter.
  double ServerTime() const;
  // The time to give Mirror::TransformAt and PoseAt for a smooth picture.
  double DisplayTime() const;
  // The moment that is shown at DisplayTime. A ray or an overlap `at` it hits what the user sees.
  v1::Moment DisplayMoment() const;

  // The secret, for GetPose and pictures. It is empty until the first update.
  std::string session() const;

  // Both wait for the server's answer. AnimatePrivately fills in `world` and `session`.
  absl::Status UpdateView(const v1::View& view);
  absl::Status AnimatePrivately(v1::AnimatePrivatelyRequest request);

  // Walks the avatar on the ground at this velocity, until the next. It does not wait for the
  // server, and sends only what has changed, so a game may call it in every frame.
  void Steer(const glm::dvec3& velocity);
  // Where to draw the avatar: ahead of the server by the steers that are on their way. Empty if the
  // avatar is not in view.
  std::optional<Transform> AvatarTransform() const;
  // Applies a command in this session, such as `navigate` or `message`, and waits for the answer.
  absl::StatusOr<v1::ApplyResponse> Apply(const v1::Command& command);

  // These replay the world's history, and wait for the server's answer. Each gives the `sequence`
  // of the first update that goes by it. A replay goes on where it was after a lost connection.
  absl::StatusOr<uint64_t> Seek(const v1::Moment& at, std::optional<double> pace = std::nullopt);
  // Seconds of world time in a second; 0 pauses. A live replica starts to replay from now.
  absl::StatusOr<uint64_t> SetPace(double pace);
  absl::StatusOr<uint64_t> GoLive();

  // Ends the session, so that its avatar goes at once. No callback runs after it returns.
  void Close();

 private:
  class Impl;

  std::unique_ptr<Impl> impl_;
};

}  // namespace orrery::client
