// A fuzz target includes this once, and defines Fuzz.

#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "sim/base/check.h"

namespace orrery {

// Has to survive any `input`. It states what else must hold with ORRERY_CHECK.
void Fuzz(std::string_view input);

}  // namespace orrery

// NOLINTNEXTLINE(misc-definitions-in-headers): each target is one file.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  orrery::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
