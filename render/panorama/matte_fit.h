#pragma once

#include "render/panorama/panorama.h"

namespace orrery::render {

// The light that a matte surface gets from a grey panorama, fitted by spherical harmonics of the
// second order. It is a quadratic form: with n as the normal and a fourth component of 1, the light
// is dot(n, fit * n). Only the upper triangle is filled, so that a shader has little to multiply.
glm::mat4 FitMatteLight(const Panorama& panorama);

}  // namespace orrery::render
