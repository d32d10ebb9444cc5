#pragma once

#include <cstdint>
#include <vector>

#include "render/frame/draw_list.h"
#include "render/frame/frame.h"
#include "render/gl/object.h"
#include "render/plan/plan.h"

namespace orrery::render {

// The buffers that one size and kind of picture is drawn into.
class Target {
 public:
  struct Format {
    bool operator==(const Format&) const = default;

    int width = 0;
    int height = 0;
    int samples = 1;
    Output output = Output::kColor;
  };

  explicit Target(const Format& format);

  // Binds and clears it. Only a colour picture takes `clear_color`.
  void Begin(const glm::vec4& clear_color) const;
  void Bind() const;
  // Makes a copy of its depth buffer the texture of unit 0, so that depth can be both read and
  // tested.
  void BindCopyOfDepth() const;

  // Reads what was drawn, all of which is within `covered`.
  Frame Read(const DrawList& list, const Rectangle& covered) const;

  const Format& format() const { return format_; }
  int64_t bytes() const;

 private:
  void ReadPixels(const Rectangle& covered, GLenum layout, GLenum type, void* picture) const;

  Format format_;
  Object color_;
  Object depth_;
  Object framebuffer_;
  mutable Object depth_copy_;  // Made when it is first needed.
  // With several samples, their average.
  Object resolved_color_;
  Object resolved_;
};

// The targets of recent pictures, so that a few streams and thumbnails need not make theirs anew.
class Targets {
 public:
  const Target& For(const Target::Format& format);

 private:
  std::vector<Target> targets_;  // The latest first.
};

}  // namespace orrery::render
