#pragma once

#include <cmath>
#include <cstdint>

#include "sim/math/shapes.h"
#include "sim/world/entities/entity.h"

namespace orrery {

// Where an entity could be found in some states that have been superseded. The world's own index
// knows only where the present parameters put it.
struct Footprint {
  // Holds its bounds in those states, evaluated at `at_time`.
  Sphere SphereAt(double at_time) const {
    return {sphere.center, sphere.radius + speed * std::abs(at_time - time)};
  }

  uint64_t from = 0;  // The states are those of the revisions [from, until).
  uint64_t until = 0;
  EntityId id = 0;
  Sphere sphere;  // At `time`.
  double speed = 0;
  double time = 0;
};

}  // namespace orrery
