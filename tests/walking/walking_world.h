#pragma once

#include <string>
#include <thread>
#include <vector>

#include "sim/nav/navigator.h"
#include "tests/walking/blocks.h"

namespace orrery {

// The unit cube that a Block places.
ModelRef CubeModel();

// A world and its Navigator, stepped as a server steps a paused world.
class WalkingWorld {
 public:
  // With one thread, routes are planned in place.
  explicit WalkingWorld(const WorldOptions& options = {}, int threads = 1);

  World& world() { return world_; }
  nav::Navigator& navigator() { return navigator_; }
  const std::vector<Block>& blocks() const { return blocks_; }

  // Any model's name stands for `model`, which is at first the cube.
  void UseModel(ModelRef model) { model_ = std::move(model); }
  absl::Status Apply(const std::vector<Command>& commands);
  // Spawns solids, which are named block-0, block-1 and so on.
  absl::Status AddBlocks(const std::vector<Block>& blocks);
  // Spawns its level, and agents named 0, 1 and so on that set out for their goals.
  absl::Status Start(const CrowdScenario& scenario, double speed);

  // One stride of `ticks`. Returns how many entities navigation changed.
  size_t Step(uint64_t ticks = 1, nav::Navigator::Pacing pacing = nav::Navigator::Pacing::kStepped);

  Transform TransformOf(std::string_view name) const;
  glm::dvec3 PositionOf(std::string_view name) const { return TransformOf(name).position; }

 private:
  Workers workers_;
  World world_;
  nav::Navigator navigator_;
  ModelRef model_ = CubeModel();
  std::vector<Block> blocks_;
  std::vector<EntityId> touched_;
};

}  // namespace orrery
