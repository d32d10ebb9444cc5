#pragma once

#include "sim/base/random.h"
#include "sim/math/vectors.h"

namespace orrery {

// Within `reach` of the origin along each axis.
inline glm::dvec3 Anywhere(Random& random, double reach) {
  return {random.Between(-reach, reach), random.Between(-reach, reach),
          random.Between(-reach, reach)};
}

}  // namespace orrery
