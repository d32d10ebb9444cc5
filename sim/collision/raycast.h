#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "sim/world/world.h"

namespace orrery {

struct RaycastOptions {
  TagFilter tags;
  Slot ignore = kNoSlot;
  bool triangles = false;  // Tests the deformed triangles, from both sides, instead of the boxes.
  size_t max_hits = 1;
  std::function<bool(Slot)> exists;  // If given, the ray passes through all others.
};

struct RayHit {
  Slot slot = kNoSlot;
  int node = 0;  // Of a skinned triangle, the joint that moves the point most.
  double distance = 0;
  glm::dvec3 point{0};
  glm::dvec3 normal{0};  // A unit vector, on the side that the ray comes from.
};

// The first place where `ray` meets each entity in its present pose, nearest first. It passes
// through entities without a model, and out of a box in which it starts.
std::vector<RayHit> Raycast(const World& world, const Ray& ray, const RaycastOptions& options = {});

}  // namespace orrery
