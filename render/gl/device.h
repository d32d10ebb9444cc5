#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <vector>

namespace orrery::render {

// Something that EGL can draw with.
struct Device {
  int index = 0;
  std::string name;       // As the driver has it: "llvmpipe (LLVM 15.0.6, 256 bits)".
  std::string version;    // Of OpenGL and the driver.
  std::string file;       // Such as /dev/dri/renderD128, or empty.
  bool software = false;  // It draws on the CPU.
  std::string problem;    // Why it cannot be used, or empty.
};

// One line for a log or a listing.
std::string Describe(const Device& device);

// Tries each device, which takes a moment. Fails with UNAVAILABLE, saying what to install, if EGL
// cannot start. Any thread may call it.
absl::StatusOr<std::vector<Device>> ListDevices();

}  // namespace orrery::render
