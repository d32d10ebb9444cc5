// An earlier release installed the header below at this path.

#pragma once

#include "client/cpp/mirror/mirror.h"
