#include "client/cpp/replica/own_avatar.h"

#include <chrono>
#include <limits>

#include "client/cpp/replica/steady_clock.h"
#include "proto/wire/geometry/geometry.h"

namespace orrery::client {
namespace {

constexpr std::chrono::milliseconds kSteerRetry(100);

bool IsWorthRetrying(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status) ||
         absl::IsResourceExhausted(status);
}

// In ENCODING_PREDICTED a moving avatar comes as parameters, and brings no further updates.
bool ComesAsParameters(const SeenEntity& entity) { return entity.description().has_transform(); }

}  // namespace

void OwnAvatar::Steer(const glm::dvec3& velocity) {
  const std::lock_guard lock(mutex_);
  if (velocity_ != velocity) SteerLocked(velocity);
}

void OwnAvatar::SteerLocked(const glm::dvec3& velocity) {
  if (closed_) return;
  velocity_ = velocity;
  unsent_ = predictor_.Steer(velocity, SteadySeconds());
  if (!sender_.joinable()) sender_ = std::thread([this] { KeepSending(); });
  wake_.notify_one();
}

void OwnAvatar::ForgetSteer() {
  const std::lock_guard lock(mutex_);
  velocity_.reset();
  predictor_.Reject(std::exchange(unsent_, 0));
}

void OwnAvatar::Take(const v1::SessionUpdate& update, const Mirror& mirror) {
  const std::lock_guard lock(mutex_);
  AvatarPredictor::Settings& settings = predictor_.settings;
  if (update.has_pace()) settings.pace = update.pace();
  if (!update.session().empty()) {
    name_ = update.avatar();
    settings.tick_hz = update.tick_hz();
    settings.max_speed =
        update.has_max_speed() ? update.max_speed() : std::numeric_limits<double>::infinity();
    // The server stops an avatar whose stream breaks.
    if (velocity_) SteerLocked(*velocity_);
  }
  const SeenEntity* const avatar = mirror.Find(mirror.avatar_id());
  if (avatar == nullptr || ComesAsParameters(*avatar)) return;
  predictor_.Observe(mirror.TransformOf(*avatar).position, update.time(), SteadySeconds());
}

std::optional<Transform> OwnAvatar::PredictTransform(const Mirror& mirror, double server_time) {
  const SeenEntity* const avatar = mirror.Find(mirror.avatar_id());
  if (avatar == nullptr) return std::nullopt;
  Transform transform = mirror.TransformAt(*avatar, server_time);
  const std::lock_guard lock(mutex_);
  const double now = SteadySeconds();
  if (ComesAsParameters(*avatar)) predictor_.Observe(transform.position, server_time, now);
  transform.position = predictor_.PositionAt(now).value_or(transform.position);
  return transform;
}

void OwnAvatar::Close() {
  {
    const std::lock_guard lock(mutex_);
    closed_ = true;
  }
  wake_.notify_one();
  if (sender_.joinable()) sender_.join();
}

void OwnAvatar::KeepSending() {
  for (std::unique_lock lock(mutex_);;) {
    wake_.wait(lock, [&] { return closed_ || (unsent_ != 0 && !name_.empty()); });
    if (closed_) return;
    const uint64_t number = std::exchange(unsent_, 0);
    v1::Command command;
    command.mutable_steer()->set_entity(name_);
    wire::ToProto(velocity_.value_or(glm::dvec3(0)), command.mutable_steer()->mutable_velocity());
    lock.unlock();
    const absl::StatusOr<v1::ApplyResponse> answer = apply_(command);
    const bool retries = IsWorthRetrying(answer.status());
    const bool refused = !answer.ok() && !retries && !absl::IsCancelled(answer.status());
    if (refused && on_refused_) on_refused_(answer.status());
    lock.lock();
    if (answer.ok()) {
      predictor_.Confirm(number, answer->time(), SteadySeconds());
    } else if (retries && velocity_) {
      // A lost stop would leave the avatar walking.
      if (unsent_ == 0) unsent_ = number;
      wake_.wait_for(lock, kSteerRetry, [&] { return closed_; });
    } else {
      predictor_.Reject(number);
    }
  }
}

}  // namespace orrery::client
