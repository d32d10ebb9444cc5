#include "sim/nav/avoidance/right_of_way.h"

#include <algorithm>

namespace orrery::nav {
namespace {

// A priority's low bits count how often it may still be passed on, so it cannot go round for ever.
constexpr uint32_t kPassesMask = 7;

constexpr float kPoorProgress = 0.25F;
// One that rocks to and fro in a notch makes good progress in some turns, but none on average.
constexpr float kPoorMeanProgress = 0.1F;
constexpr float kAveragingSeconds = 1.5F;
constexpr float kPatienceSeconds = 0.5F;
constexpr float kReliefRate = 3;  // A second of progress makes up for this many of none.
constexpr double kYieldSeconds = 0.4;
constexpr float kSqueezeAfterSeconds = 8;
constexpr float kSqueezeSeconds = 2;

constexpr float kPushingDiameters = 1.35F;
constexpr float kAheadCosine = 0.3F;

}  // namespace

uint32_t RightOfWay::PriorityOf(uint64_t entity_id) {
  constexpr uint32_t kRanks = kHighestPriority / (kPassesMask + 1) - 1;
  return (kRanks - static_cast<uint32_t>(entity_id % kRanks)) * (kPassesMask + 1) + kPassesMask;
}

bool RightOfWay::IsInTheWay(const glm::vec2& push, const glm::vec2& offset, float diameter) {
  const float distance = glm::length(offset);
  return distance < kPushingDiameters * diameter &&
         glm::dot(push, offset) > kAheadCosine * distance;
}

std::optional<glm::vec2> RightOfWay::Yield(std::span<const Neighbor> neighbors,
                                           uint32_t own_priority, const glm::vec2& wish,
                                           float diameter, double now) {
  if (now >= yield_end_) borrowed_priority_ = 0;
  for (const Neighbor& neighbor : neighbors) {
    const CrowdMember& other = *neighbor.member;
    if (other.push == glm::vec2(0) || (other.priority & kPassesMask) == 0 ||
        other.priority <= std::max(own_priority, borrowed_priority_) ||
        !IsInTheWay(other.push, -neighbor.offset, diameter)) {
      continue;
    }
    // Its own way may lead out of the other's. If not, it goes back and to the side that it is on.
    const glm::vec2 away = -neighbor.offset / neighbor.distance;
    const glm::vec2 aside = LeftOf(other.push) * (Cross(other.push, away) > 0 ? 1.F : -1.F);
    const bool leads_away = glm::dot(wish, away) > kAheadCosine * glm::length(wish);
    yield_direction_ = glm::normalize(leads_away ? wish : away + aside * 0.7F);
    borrowed_priority_ = other.priority - 1;
    yield_end_ = now + kYieldSeconds;
  }
  return yielding() ? std::optional(yield_direction_) : std::nullopt;
}

void RightOfWay::NoteProgress(float progress, std::span<const Neighbor> neighbors, float diameter,
                              float turn_seconds) {
  // One that has begun to squeeze goes on until it is through.
  const bool squeezing =
      Girth() < 1 && !neighbors.empty() && neighbors.front().distance < 0.9F * diameter;
  mean_progress_ += (progress - mean_progress_) * std::min(turn_seconds / kAveragingSeconds, 1.F);
  const bool poor = progress < kPoorProgress || mean_progress_ < kPoorMeanProgress;
  const float change = poor || squeezing ? turn_seconds : -kReliefRate * turn_seconds;
  held_up_seconds_ =
      std::clamp(held_up_seconds_ + change, 0.F, kSqueezeAfterSeconds + kSqueezeSeconds);
}

bool RightOfWay::slowed() const { return held_up_seconds_ >= kPatienceSeconds / 2; }

bool RightOfWay::held_up() const { return held_up_seconds_ >= kPatienceSeconds; }

bool RightOfWay::stuck() const { return held_up_seconds_ >= kSqueezeAfterSeconds / 2; }

float RightOfWay::Girth() const {
  return std::clamp(1 - (held_up_seconds_ - kSqueezeAfterSeconds) / kSqueezeSeconds, 0.F, 1.F);
}

}  // namespace orrery::nav
