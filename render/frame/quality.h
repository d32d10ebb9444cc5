#pragma once

#include <cstdint>

namespace orrery::render {

enum class Shading : uint8_t {
  kUnlit,     // Base colour alone: no lights, shadows, haze or tone mapping.
  kPlain,     // Matte, and lit at the vertices.
  kPhysical,  // Metallic-roughness, with every map.
  kLast = kPhysical,
};

enum class Shadows : uint8_t {
  kNone,
  kBlob,  // A soft spot at the foot of each instance that stands.
  kSun,   // Shadow maps.
  kLast = kSun,
};

// What a picture may cost. The defaults are High().
// Render workers get its members by position, so add new ones at the end.
struct Quality {
  static constexpr Quality Fast() { return {Shading::kPlain, Shadows::kBlob, 1, 300'000, 2.0F}; }
  static constexpr Quality Balanced() {
    return {Shading::kPlain, Shadows::kSun, 1, 1'000'000, 1.5F};
  }
  static constexpr Quality High() { return {}; }

  bool operator==(const Quality&) const = default;

  Shading shading = Shading::kPhysical;
  Shadows shadows = Shadows::kSun;
  int samples = 4;  // For each pixel; 1 turns anti-aliasing off. Held to what the device has.
  // Past it, levels of detail coarsen, and then the instances smallest on screen are left out. The
  // largest is always drawn.
  int64_t triangle_budget = 4'000'000;
  float detail_pixels = 0.5F;  // How far a level of detail may stray on screen; 0 uses none.
  // Whether unmoving scenery may be copied from an earlier picture. A few pixels may then depend on
  // what was drawn before; see StillBatches.
  bool reuses_scenery = false;
};

}  // namespace orrery::render
