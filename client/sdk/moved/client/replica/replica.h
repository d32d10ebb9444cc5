// An earlier release installed the header below at this path.

#pragma once

#include "client/cpp/replica/replica.h"
