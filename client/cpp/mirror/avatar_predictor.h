#pragma once

#include <cstdint>
#include <deque>
#include <limits>
#include <optional>

#include "sim/math/vectors.h"

namespace orrery::client {

// Shows a player's own avatar where the server will have it once it has heard the latest steer. It
// starts from the server's last position, adds the steers that are still on their way, and eases
// out the difference that each new position brings. docs/games.md has the method, which the Python
// and JavaScript clients share. `now` is in seconds of any steady clock.
class AvatarPredictor {
 public:
  struct Settings {
    double pace = 1;  // 0 is a pause.
    double tick_hz = 30;
    double max_speed = std::numeric_limits<double>::infinity();
  };

  // Takes effect at once. Returns a number for Confirm or Reject.
  uint64_t Steer(const glm::dvec3& velocity, double now);
  // The server applied that steer at a world time. It also stands for earlier ones that were never
  // sent.
  void Confirm(uint64_t number, double world_time, double now);
  // The server refused that steer, and has not had any earlier one that is unconfirmed.
  void Reject(uint64_t number);

  // Where the server has the avatar. A position that repeats the last is ignored.
  void Observe(const glm::dvec3& position, double world_time, double now);

  // Empty until the first Observe.
  std::optional<glm::dvec3> PositionAt(double now);

  Settings settings;

 private:
  static constexpr double kLongAgo = -std::numeric_limits<double>::infinity();

  struct Input {
    uint64_t number = 0;
    glm::dvec3 velocity{0};
    double given_at = kLongAgo;
    std::optional<double> confirmed_at;
    double world_time = kLongAgo;  // At which the server applied it.
  };

  struct Sample {
    glm::dvec3 position{0};
    double world_time = 0;
    double heard_at = 0;
    // Since the sample before, in metres a second of world time.
    glm::dvec3 velocity{0};
    double previous_time = kLongAgo;
    double previous_speed = 0;
  };

  double SilenceSeconds() const;
  void RetireInputs(double now);
  glm::dvec3 ServerVelocity(double now) const;

  std::deque<Input> pending_;  // Those that the sample does not show yet.
  Input current_;              // The one that it does.
  uint64_t last_number_ = 0;
  std::optional<Sample> sample_;

  glm::dvec3 shown_{0};
  double shown_at_ = kLongAgo;
};

}  // namespace orrery::client
