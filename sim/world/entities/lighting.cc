#include "sim/world/entities/lighting.h"

#include <initializer_list>
#include <utility>

#include "sim/base/error.h"
#include "sim/base/names.h"
#include "sim/math/ranges.h"

namespace orrery {

void Lighting::Override(const Lighting& other) {
  const auto take = [&](auto... members) {
    ((other.*members ? static_cast<void>(this->*members = other.*members) : void()), ...);
  };
  take(&Lighting::sun_direction, &Lighting::sun_color, &Lighting::sun_intensity,
       &Lighting::fill_intensity, &Lighting::ambient_intensity, &Lighting::sky_color,
       &Lighting::horizon_color, &Lighting::ground_color, &Lighting::haze_distance,
       &Lighting::exposure, &Lighting::backdrop, &Lighting::background_color,
       &Lighting::environment, &Lighting::environment_yaw_degrees);
}

absl::Status Lighting::Validate() const {
  constexpr double kBrightest = 1000;
  if (sun_direction) ORRERY_RETURN_IF_ERROR(Normalized("sunDirection", *sun_direction).status());
  for (const auto& [field, color] : {std::pair{"sunColor", sun_color},
                                     {"skyColor", sky_color},
                                     {"horizonColor", horizon_color},
                                     {"groundColor", ground_color},
                                     {"backgroundColor", background_color}}) {
    ORRERY_RETURN_IF_ERROR(CheckColor(field, color.value_or(Color())));
  }
  for (const auto& [field, factor] : {std::pair{"sunIntensity", sun_intensity},
                                      {"fillIntensity", fill_intensity},
                                      {"ambientIntensity", ambient_intensity},
                                      {"exposure", exposure}}) {
    ORRERY_RETURN_IF_ERROR(CheckRange(field, factor.value_or(1), 0, kBrightest));
  }
  if (environment && !environment->empty()) {
    ORRERY_RETURN_IF_ERROR(CheckUrlSafeName("environment", *environment));
  }
  ORRERY_RETURN_IF_ERROR(CheckRange("environmentYawDegrees", environment_yaw_degrees.value_or(0)));
  return CheckRange("hazeDistance", haze_distance.value_or(0), 0);
}

}  // namespace orrery
