// The arm of tests/fixtures/arm.h as files to upload.

#pragma once

#include <string>

#include "tests/fixtures/arm.h"

namespace orrery {

std::string GlbOf(Asset asset);

// An animation-only file, in whose clip "reach" the elbow bends the other way.
std::string ReachGlb();

}  // namespace orrery
