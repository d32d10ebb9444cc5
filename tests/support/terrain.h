// A large static mesh for rays, with a plain twin.

#pragma once

#include <cmath>
#include <cstdint>
#include <memory>
#include <utility>

#include "sim/model/compile/compile.h"
#include "sim/model/pose.h"

namespace orrery {

// Rolling hills of 2 x `side` x `side` triangles, on a grid of one metre around the origin. The
// mesh is on the node "ground", and has one morph target, which moves nothing.
inline std::shared_ptr<const Model> TerrainModel(uint32_t side) {
  Primitive ground;
  for (uint32_t row = 0; row <= side; ++row) {
    for (uint32_t column = 0; column <= side; ++column) {
      const double x = column - side / 2.0;
      const double z = row - side / 2.0;
      ground.positions.emplace_back(
          x, 6 * std::sin(x / 17) * std::cos(z / 23) + std::sin(x + 2 * z) / 2, z);
      if (row == side || column == side) continue;
      const uint32_t here = row * (side + 1) + column;
      const uint32_t below = here + side + 1;
      ground.indices.insert(ground.indices.end(),
                            {here, below, here + 1, here + 1, below, below + 1});
    }
  }
  ground.morph_targets.resize(1);
  Asset asset;
  asset.meshes.push_back({.primitives = {std::move(ground)}, .morph_target_names = {"nothing"}});
  asset.nodes.push_back({.name = "ground", .mesh = 0});
  return CompileModel(std::move(asset)).value();
}

// The same pose of a terrain, with its morph target turned on. A morphed mesh cannot use its BVH,
// so a ray tests every triangle instead.
inline Pose WithoutBvh(Pose pose) {
  pose.morph_weights.at(0) = 1;
  return pose;
}

}  // namespace orrery
