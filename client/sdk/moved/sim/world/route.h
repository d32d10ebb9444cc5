// An earlier release installed the header below at this path.

#pragma once

#include "sim/world/motion/route.h"
