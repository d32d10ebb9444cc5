#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "tests/support/matchers.h"
#include "tests/walking/walking_world.h"

namespace orrery {

inline Block FloorOf(double half) { return BlockBetween({-half, -1, -half}, {half, 0, half}); }

// Across the x axis at `x`, from one z to another.
inline Block WallAt(double x, double from_z, double to_z) {
  return BlockBetween({x - 0.2, 0, from_z}, {x + 0.2, 3, to_z});
}

struct NavEvent {
  bool operator==(const NavEvent&) const = default;

  std::string entity;
  RouteFailure failure = RouteFailure::kNone;  // None for an arrival.
};

inline void PrintTo(const NavEvent& event, std::ostream* out) {
  *out << event.entity << " with failure " << static_cast<int>(event.failure);
}

inline std::vector<NavEvent> NavEventsOf(const World& world) {
  std::vector<NavEvent> events;
  for (uint64_t number = world.events().begin(); number < world.events().end(); ++number) {
    events.push_back({std::string(world.events()[number].entity), world.events()[number].failure});
  }
  return events;
}

// Whether feet stand on the blocks, and the body above them is clear of every wall. The outline of
// the mesh may be a cell and a half nearer to a wall than the radius.
inline testing::AssertionResult StandsFree(const std::vector<Block>& blocks,
                                           const glm::dvec3& feet) {
  constexpr double kClearance = 0.25;
  if (TouchesBlock(blocks, feet, kClearance, 0.65, 1.6)) {
    return testing::AssertionFailure() << testing::PrintToString(feet) << " is in a wall";
  }
  // On a step's edge, a foot goes from one height to the other within a cell.
  for (const double x : {0.0, -0.1, 0.1}) {
    for (const double z : {0.0, -0.1, 0.1}) {
      const double here = GroundUnder(blocks, feet, 0.5).value_or(-1e9);
      const double beside = GroundUnder(blocks, feet + glm::dvec3(x, 0, z), 0.5).value_or(here);
      if (feet.y >= std::min(here, beside) - 0.011 && feet.y <= std::max(here, beside) + 0.011) {
        return testing::AssertionSuccess();
      }
    }
  }
  return testing::AssertionFailure() << testing::PrintToString(feet) << " is off the ground";
}

class WalkingTest : public testing::Test {
 protected:
  void Add(const std::string& name, const glm::dvec3& position) {
    ASSERT_OK(sim_.Apply({Spawn{.name = name, .transform = {.position = position}}}));
    names_.push_back(name);
  }

  void Go(const std::string& name, const glm::dvec3& goal, double speed = 2) {
    ASSERT_OK(sim_.Apply({Navigate{.entity = name, .position = goal, .speed = speed}}));
  }

  // Checks after each tick that everybody stands free. Returns how many changes navigation made.
  size_t Run(double seconds, const std::function<void()>& each_tick = [] {}) {
    size_t changes = 0;
    for (int tick = 0; tick < std::lround(seconds * 30); ++tick) {
      changes += sim_.Step();
      each_tick();
      for (const std::string& name : names_) {
        const testing::AssertionResult free = StandsFree(sim_.blocks(), sim_.PositionOf(name));
        EXPECT_TRUE(free) << name << " at " << sim_.world().time() << " s";
        if (!free) return changes;
      }
    }
    EXPECT_OK(sim_.world().Validate());
    return changes;
  }

  std::vector<NavEvent> Events() { return NavEventsOf(sim_.world()); }

  WalkingWorld sim_;
  std::vector<std::string> names_;
};

}  // namespace orrery
