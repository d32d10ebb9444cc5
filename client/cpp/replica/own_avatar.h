#pragma once

#include <absl/status/statusor.h>

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include "client/cpp/mirror/avatar_predictor.h"
#include "client/cpp/mirror/mirror.h"
#include "orrery/v1/world.pb.h"

namespace orrery::client {

// A Replica's own avatar. It predicts where that is, and sends its steers on a thread of its own,
// one at a time. Of those that come meanwhile only the newest is sent. Any thread may call
// anything.
class OwnAvatar {
 public:
  using Apply = std::function<absl::StatusOr<v1::ApplyResponse>(const v1::Command&)>;
  using OnRefused = std::function<void(const absl::Status&)>;

  // Both are called on its thread. `on_refused` may be null.
  OwnAvatar(Apply apply, OnRefused on_refused)
      : apply_(std::move(apply)), on_refused_(std::move(on_refused)) {}
  ~OwnAvatar() { Close(); }

  void Steer(const glm::dvec3& velocity);
  // Call it when another command moves the avatar, so that no steer follows and undoes that.
  void ForgetSteer();

  // `mirror` has just applied `update`.
  void Take(const v1::SessionUpdate& update, const Mirror& mirror);
  std::optional<Transform> PredictTransform(const Mirror& mirror, double server_time);

  // Waits for the call in progress, so cancel that first.
  void Close();

 private:
  void SteerLocked(const glm::dvec3& velocity);
  void KeepSending();

  const Apply apply_;
  const OnRefused on_refused_;

  std::mutex mutex_;
  std::condition_variable wake_;
  AvatarPredictor predictor_;
  std::string name_;
  std::optional<glm::dvec3> velocity_;  // Of the latest steer, while that is meant to hold.
  uint64_t unsent_ = 0;                 // Its number, until it is sent.
  bool closed_ = false;
  std::thread sender_;  // The first steer starts it.
};

}  // namespace orrery::client
