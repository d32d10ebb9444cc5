#pragma once

#include <array>

#include "render/panorama/panorama.h"

namespace orrery::render {

// The light that a matte surface gets from a grey panorama, as spherical harmonics of the second
// order. These are the factors of 1, x, y, z, xy, yz, zx, x^2 - z^2 and 3y^2 - 1, for its normal.
using MatteFit = std::array<float, 9>;

MatteFit FitMatteLight(const Panorama& panorama);

// The terms that a MatteFit multiplies.
MatteFit HarmonicsAt(const glm::vec3& normal);

}  // namespace orrery::render
