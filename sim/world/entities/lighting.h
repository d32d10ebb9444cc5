#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <optional>
#include <string>

#include "sim/math/color.h"
#include "sim/math/vectors.h"

namespace orrery {

// How a world, or one picture, departs from the renderer's defaults. lighting.proto describes each
// field.
struct Lighting {
  enum class Backdrop : uint8_t { kSky, kTransparent, kColor, kEnvironment };

  // Takes on what `other` sets.
  void Override(const Lighting& other);

  absl::Status Validate() const;

  bool operator==(const Lighting&) const = default;

  std::optional<glm::dvec3> sun_direction;  // Towards the sun.
  std::optional<Color> sun_color;
  std::optional<double> sun_intensity;
  std::optional<double> fill_intensity;
  std::optional<double> ambient_intensity;
  std::optional<Color> sky_color;
  std::optional<Color> horizon_color;
  std::optional<Color> ground_color;
  std::optional<double> haze_distance;
  std::optional<double> exposure;
  std::optional<Backdrop> backdrop;
  std::optional<Color> background_color;
  std::optional<std::string> environment;
  std::optional<double> environment_yaw_degrees;
};

}  // namespace orrery
