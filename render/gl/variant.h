#pragma once

#include <cstdint>
#include <string>

#include "render/frame/draw_list.h"
#include "render/plan/plan.h"

namespace orrery::render {

enum class Pass : uint8_t { kColor, kDepth, kIds, kShadow, kNormals };

// One specialisation of the model shaders. A software device runs both sides of a branch, so what a
// batch does not need is compiled out. shaders/material.glsl numbers the enums in the same order.
// It is packed, because its bytes are the key of its program.
struct [[gnu::packed]] Variant {
  enum class Lighting : uint8_t { kNone, kVertex, kPixel, kPhysical };

  static Variant For(const DrawList& list, const Plan& plan, const Batch& batch, Pass pass);

  // The lines that go before the shaders' source.
  std::string Defines() const;

  bool operator==(const Variant&) const = default;

  Pass pass = Pass::kColor;
  Lighting lighting = Lighting::kNone;
  AlphaMode alpha = AlphaMode::kOpaque;
  JointFormat joints = JointFormat::kNone;
  uint8_t influences = 0;
  uint16_t maps = 0;  // A bit for each Map.
  uint8_t cascades = 0;
  bool morphs = false;
  bool normals = false;
  bool tangents = false;
  bool double_sided = false;
  bool faded = false;
  bool haze = false;
  Layer layer = Layer::kWhole;
  bool panorama = false;
  bool studio = false;             // The panorama is the built-in one.
  uint8_t reflection_lookups = 2;  // In the panorama, for each lobe.
  // These are the material's extensions.
  bool specular = false;
  bool transmission = false;
  bool clearcoat = false;
  bool sheen = false;
  // With Lighting::kVertex: the shading is physical; shadows are at the vertices too.
  bool physical_vertices = false;
  bool finished_vertices = false;
  bool software = false;  // The device is a CPU.
};

}  // namespace orrery::render
