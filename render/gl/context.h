#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string_view>

#include "render/gl/device.h"

namespace orrery::render {

// An OpenGL 4.3 core context with no surface. For one thread.
class Context {
 public:
  // `choice` is as Renderer::Options has it. The new context is current.
  static absl::StatusOr<std::unique_ptr<Context>> Open(std::string_view choice);

  // Takes EGL's display, and a context of it that is current.
  Context(Device device, void* display, void* context);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  // Frees every object of the context.
  ~Context();

  // Makes it the calling thread's. False if it has been lost, after which it is of no use.
  bool Enter() const;
  // Leaves the thread without a context.
  void Leave() const;

  const Device& device() const { return device_; }

 private:
  Device device_;
  void* display_;
  void* context_;
  unsigned (*reset_status_)() = nullptr;  // Null if the driver does not report resets.
};

}  // namespace orrery::render
