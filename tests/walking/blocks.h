// Levels made of boxes, with plain answers to where their ground and walls are.

#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sim/math/shapes.h"

namespace orrery {

// A unit cube round the origin, placed by a transform.
using Block = Transform;

inline Block BlockBetween(const glm::dvec3& min, const glm::dvec3& max) {
  return {.position = (min + max) / 2.0, .scale = max - min};
}

// A thin slab whose top runs from `foot` to `head`.
Block RampBetween(const glm::dvec3& foot, const glm::dvec3& head, double width);

// The heights between which a vertical line is inside a block.
struct BlockSpan {
  double bottom = 0;
  double top = 0;
};
std::optional<BlockSpan> SpanOf(const Block& block, double x, double z);

// The highest top of a block under `feet` or at most `climb` above them.
std::optional<double> GroundUnder(std::span<const Block> blocks, const glm::dvec3& feet,
                                  double climb);

// Whether a block reaches into an upright cylinder that stands from `low` to `high` above `feet`.
bool TouchesBlock(std::span<const Block> blocks, const glm::dvec3& feet, double radius, double low,
                  double high);

// A level, and where each agent of a crowd starts and wants to be.
struct CrowdScenario {
  // Two square formations, which march through each other at a right angle.
  static CrowdScenario CrossingFlows(int agents);
  // Rooms of 100 agents, each of which they leave through one door that is 2.4 m wide.
  static CrowdScenario Bottlenecks(int agents);

  std::vector<Block> blocks;
  std::vector<glm::dvec3> starts;
  std::vector<glm::dvec3> goals;
};

// How many pairs of `positions` are less than `distance` apart, on level ground.
int CountPairsWithin(std::span<const glm::dvec3> positions, double distance);

}  // namespace orrery
