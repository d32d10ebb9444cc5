#include "tests/walking/blocks.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "sim/base/random.h"

namespace orrery {

Block RampBetween(const glm::dvec3& foot, const glm::dvec3& head, double width) {
  constexpr double kThickness = 0.2;
  const glm::dquat rotation = Facing(head - foot);
  return {(foot + head) / 2.0 - rotation * glm::dvec3(0, kThickness / 2, 0),
          rotation,
          {width, kThickness, glm::distance(foot, head)}};
}

std::optional<BlockSpan> SpanOf(const Block& block, double x, double z) {
  const glm::dquat inverse = glm::conjugate(block.rotation);
  const glm::dvec3 origin = inverse * (glm::dvec3(x, 0, z) - block.position) / block.scale;
  const glm::dvec3 up = inverse * glm::dvec3(0, 1, 0) / block.scale;
  BlockSpan span{-1e30, 1e30};
  for (int axis = 0; axis < 3; ++axis) {
    if (std::abs(up[axis]) < 1e-12) {
      if (std::abs(origin[axis]) > 0.5) return std::nullopt;
      continue;
    }
    const double a = (-0.5 - origin[axis]) / up[axis];
    const double b = (0.5 - origin[axis]) / up[axis];
    span = {std::max(span.bottom, std::min(a, b)), std::min(span.top, std::max(a, b))};
  }
  return span.bottom <= span.top ? std::optional(span) : std::nullopt;
}

std::optional<double> GroundUnder(std::span<const Block> blocks, const glm::dvec3& feet,
                                  double climb) {
  std::optional<double> ground;
  for (const Block& block : blocks) {
    const std::optional<BlockSpan> span = SpanOf(block, feet.x, feet.z);
    if (span && span->top <= feet.y + climb)
      ground = std::max(ground.value_or(span->top), span->top);
  }
  return ground;
}

bool TouchesBlock(std::span<const Block> blocks, const glm::dvec3& feet, double radius, double low,
                  double high) {
  constexpr int kSpokes = 8;
  for (const Block& block : blocks) {
    if (glm::distance(block.position, feet) > glm::length(block.scale) / 2 + radius + high)
      continue;
    for (int spoke = 0; spoke <= kSpokes; ++spoke) {
      const double reach = spoke < kSpokes ? radius : 0;
      const double angle = 2 * std::numbers::pi * spoke / kSpokes;
      const auto span =
          SpanOf(block, feet.x + reach * std::cos(angle), feet.z + reach * std::sin(angle));
      if (span && span->top > feet.y + low && span->bottom < feet.y + high) return true;
    }
  }
  return false;
}

CrowdScenario CrowdScenario::CrossingFlows(int agents) {
  constexpr double kSpacing = 2.5;
  const int side = static_cast<int>(std::ceil(std::sqrt(agents / 2.0)));
  const double half = side * kSpacing / 2;
  const double shift = 2 * half + 2;
  const double edge = half + shift + 10;
  CrowdScenario scenario{.blocks = {BlockBetween({-edge, -1, -edge}, {edge, 0, edge})}};
  Random random(1);
  for (int i = 0; i < agents; ++i) {
    const int place = i / 2;
    const int row = place / side;
    const glm::dvec3 in_formation(place % side * kSpacing - half + random.Between(0, 1), 0,
                                  row * kSpacing - half + random.Between(0, 1));
    const glm::dvec3 march = i % 2 == 0 ? glm::dvec3(shift, 0, 0) : glm::dvec3(0, 0, shift);
    scenario.starts.push_back(in_formation - march);
    scenario.goals.push_back(in_formation + march);
  }
  return scenario;
}

CrowdScenario CrowdScenario::Bottlenecks(int agents) {
  constexpr int kSide = 10;
  constexpr double kSpacing = 1.6;
  constexpr double kDoor = 1.2;           // To each side of the middle.
  constexpr glm::dvec3 kRoom(25, 0, 11);  // Half of its size, with the door in its middle.
  const int rooms = (agents + kSide * kSide - 1) / (kSide * kSide);
  const int columns = static_cast<int>(std::ceil(std::sqrt(rooms / 2.0)));
  CrowdScenario scenario;
  Random random(1);
  for (int room = 0; room < rooms; ++room) {
    const int row = room / columns;
    const glm::dvec3 door = glm::dvec3(room % columns, 0, row) * (2.0 * kRoom + 2.0);
    const auto add = [&](const glm::dvec3& min, const glm::dvec3& max) {
      scenario.blocks.push_back(BlockBetween(door + min, door + max));
    };
    add(-kRoom - glm::dvec3(0, 1, 0), kRoom);
    add({-0.2, 0, -kRoom.z}, {0.2, 3, -kDoor});
    add({-0.2, 0, kDoor}, {0.2, 3, kRoom.z});
    for (int i = 0; i < kSide * kSide && std::ssize(scenario.starts) < agents; ++i) {
      const int rank = i / kSide;
      const double across = (i % kSide - (kSide - 1) / 2.0) * kSpacing;
      const glm::dvec3 start(-4 - rank * kSpacing + random.Between(0, 0.4), 0,
                             across + random.Between(0, 0.4));
      scenario.starts.push_back(door + start);
      scenario.goals.push_back(door + start + glm::dvec3(26, 0, 0));
    }
  }
  return scenario;
}

int CountPairsWithin(std::span<const glm::dvec3> positions, double distance) {
  std::vector<glm::dvec3> sorted(positions.begin(), positions.end());
  std::ranges::sort(sorted, {}, [](const glm::dvec3& at) { return at.x; });
  int pairs = 0;
  for (size_t i = 0; i < sorted.size(); ++i) {
    for (size_t j = i + 1; j < sorted.size() && sorted[j].x - sorted[i].x < distance; ++j) {
      pairs += LengthSquared(sorted[j] - sorted[i]) < distance * distance ? 1 : 0;
    }
  }
  return pairs;
}

}  // namespace orrery
