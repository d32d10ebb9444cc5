#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "sim/nav/avoidance/crowd.h"

namespace orrery::nav {

// Settles who goes first where avoiding each other is not enough, as in a doorway.
//
// An agent that is held up pushes. One of a lower priority that is in its way backs off, and takes
// over its priority, so that those behind back off too. The first of all therefore always gets on.
// An agent that is held up for long in spite of that, as by a player, squeezes past.
class RightOfWay {
 public:
  static constexpr uint32_t kHighestPriority = UINT32_MAX;

  // Older entities go first. One that stands has the priority 0.
  static uint32_t PriorityOf(uint64_t entity_id);

  // Whether an agent at `offset` is near enough to one that pushes, and far enough ahead, to be in
  // its way.
  static bool IsInTheWay(const glm::vec2& push, const glm::vec2& offset, float diameter);

  // Begins a turn. Returns the direction in which the agent has to make room, if any.
  std::optional<glm::vec2> Yield(std::span<const Neighbor> neighbors, uint32_t own_priority,
                                 const glm::vec2& wish, float diameter, double now);
  // Ends a turn, in which it has `progress` as a share of what it wished.
  void NoteProgress(float progress, std::span<const Neighbor> neighbors, float diameter,
                    float turn_seconds);

  bool yielding() const { return borrowed_priority_ > 0; }
  // Each of these takes longer without progress than the one before.
  bool slowed() const;
  bool held_up() const;
  bool stuck() const;
  uint32_t borrowed_priority() const { return borrowed_priority_; }
  // The share of their diameter that it keeps from others.
  float Girth() const;

 private:
  float held_up_seconds_ = 0;
  float mean_progress_ = 1;
  uint32_t borrowed_priority_ = 0;
  glm::vec2 yield_direction_{0};
  double yield_end_ = 0;
};

}  // namespace orrery::nav
