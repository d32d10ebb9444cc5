#include "client/cpp/mirror/avatar_predictor.h"

#include <algorithm>
#include <cmath>

namespace orrery::client {
namespace {

// An error shrinks to 1/e in this time. A larger one than kSnapMetres is a teleport, and is not
// eased.
constexpr double kEasingSeconds = 0.1;
constexpr double kSnapMetres = 5;
// A server sends nothing about an avatar that stands, so this many ticks without news mean that.
constexpr double kSilentTicks = 3;
// How far the prediction runs ahead of a server that does not answer.
constexpr double kMaxLeadSeconds = 1;

glm::dvec3 AtMost(const glm::dvec3& velocity, double speed) {
  const double length = glm::length(velocity);
  return length > speed ? velocity * (speed / length) : velocity;
}

}  // namespace

uint64_t AvatarPredictor::Steer(const glm::dvec3& velocity, double now) {
  PositionAt(now);  // The time until now is walked at the old velocity.
  pending_.push_back({.number = ++last_number_,
                      .velocity = AtMost({velocity.x, 0, velocity.z}, settings.max_speed),
                      .given_at = now});
  return last_number_;
}

void AvatarPredictor::Confirm(uint64_t number, double world_time, double now) {
  for (Input& input : pending_) {
    if (input.number > number || input.confirmed_at) continue;
    input.confirmed_at = now;
    input.world_time = world_time;
  }
}

void AvatarPredictor::Reject(uint64_t number) {
  std::erase_if(pending_,
                [&](const Input& input) { return input.number <= number && !input.confirmed_at; });
}

void AvatarPredictor::Observe(const glm::dvec3& position, double world_time, double now) {
  if (sample_ && sample_->position == position) return;
  Sample next{.position = position, .world_time = world_time, .heard_at = now};
  if (sample_ && world_time > sample_->world_time) {
    next.velocity = (position - sample_->position) / (world_time - sample_->world_time);
    next.previous_time = sample_->world_time;
    next.previous_speed = glm::length(sample_->velocity);
  }
  sample_ = next;
}

std::optional<glm::dvec3> AvatarPredictor::PositionAt(double now) {
  if (!sample_) return std::nullopt;
  RetireInputs(now);
  // The sample shows what the player had asked for one round trip before it arrived.
  const double round_trip = current_.confirmed_at ? *current_.confirmed_at - current_.given_at : 0;
  double time =
      std::max(sample_->heard_at - std::min(round_trip, kMaxLeadSeconds), current_.given_at);
  const double end =
      pending_.empty() ? now : std::min(now, pending_.front().given_at + kMaxLeadSeconds);
  glm::dvec3 target = sample_->position;
  glm::dvec3 velocity = ServerVelocity(now) * settings.pace;
  const auto walk_until = [&](double until) {
    target += velocity * std::max(std::min(until, end) - time, 0.0);
    time = std::max(time, until);
  };
  for (const Input& input : pending_) {
    walk_until(input.given_at);
    velocity = input.velocity * settings.pace;
  }
  walk_until(now);
  if (end < now) velocity = glm::dvec3(0);

  glm::dvec3 error(0);
  if (const double elapsed = now - shown_at_; std::isfinite(elapsed)) {
    error = shown_ + velocity * elapsed - target;
    error *= glm::length(error) > kSnapMetres ? 0 : std::exp(-elapsed / kEasingSeconds);
  }
  shown_ = target + error;
  shown_at_ = now;
  return shown_;
}

double AvatarPredictor::SilenceSeconds() const {
  return settings.pace > 0 ? std::max(kSilentTicks / settings.tick_hz / settings.pace, 0.05) : 0;
}

void AvatarPredictor::RetireInputs(double now) {
  for (; !pending_.empty() && pending_.front().confirmed_at; pending_.pop_front()) {
    const Input& next = pending_.front();
    const bool shown = next.world_time < sample_->world_time;
    if (!shown && now - *next.confirmed_at <= SilenceSeconds()) return;
    current_ = next;
  }
}

// Once the server has shown what it makes of a steer, its own velocity is the better guess: that
// slides along walls, climbs slopes, and follows routes.
glm::dvec3 AvatarPredictor::ServerVelocity(double now) const {
  if (now - sample_->heard_at > SilenceSeconds()) return glm::dvec3(0);
  if (sample_->previous_time <= current_.world_time) return current_.velocity;
  // A single jump is not a speed to go on at.
  return AtMost(sample_->velocity,
                std::max(sample_->previous_speed, glm::length(current_.velocity)));
}

}  // namespace orrery::client
