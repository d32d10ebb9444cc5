// The C++ SDK, whole: link Orrery::sdk, and include <orrery/sdk.h>.

#pragma once

#include "client/cpp/client.h"
#include "client/cpp/replica/replica.h"
