// Linking this library replaces the program's operator new with one that counts.

#pragma once

#include <cstddef>

namespace orrery {

// How often any thread has called operator new.
size_t AllocationCount();

}  // namespace orrery
