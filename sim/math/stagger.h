#pragma once

#include <cmath>

namespace orrery {

// A factor from 0.5 to 1 for a lifetime, so that things which were made in one tick do not all end
// in one. Multiples of the golden ratio spread evenly, so neighbouring keys get distant factors.
inline double StaggerOf(double key) {
  const double mixed = 0.6180339887498949 * key;
  return 0.5 + (mixed - std::floor(mixed)) / 2;
}

}  // namespace orrery
