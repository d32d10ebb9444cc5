#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "render/frame/draw_list.h"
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
  void Begin(const glm::vec4& clear_color);
  void Bind() const;
  // Makes a copy of its depth buffer the texture of unit 0, so that depth can be both read and
  // tested.
  void BindCopyOfDepth();

  // Sets the colour and depth of `area` to those at the top left of `source`.
  void CopyFrom(const Target& source, const Rectangle& area) const;

  // Averages the samples of `area`, if there are several, and binds the result for reading.
  void Resolve(const Rectangle& area) const;

  // In place of Resolve, binds its buffers for Effect::kResolve. All that was drawn must be within
  // `tiles`, which are a ScreenMesh's, because the next Begin clears only those.
  void BindToResolve(std::span<const Rectangle> tiles);

  // Within a pixel, from 0 to 1. It must be bound.
  std::vector<glm::vec2> SamplePositions() const;

  const Format& format() const { return format_; }
  int64_t bytes() const;

 private:
  void Clear(const glm::vec4& clear_color);

  Format format_;
  Object color_;
  Object depth_;
  Object framebuffer_;
  Object depth_copy_;  // Made when it is first needed.
  // With several samples, their average.
  Object resolved_color_;
  Object resolved_;

  glm::vec4 clear_color_{0};
  std::optional<std::vector<Rectangle>> drawn_tiles_;  // If it is known to be blank elsewhere.
  std::unique_ptr<Target> blank_strip_;                // One tile high.
};

// The targets of recent pictures, so that a few streams and thumbnails need not make theirs anew.
class Targets {
 public:
  Target& For(const Target::Format& format);

 private:
  std::vector<Target> targets_;  // The latest first.
};

}  // namespace orrery::render
