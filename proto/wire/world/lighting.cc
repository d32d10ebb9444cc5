#include "proto/wire/world/lighting.h"

#include "proto/wire/geometry/geometry.h"
#include "sim/base/environment_names.h"
#include "sim/base/error.h"

namespace orrery::wire {

namespace {

using Backdrop = Lighting::Backdrop;

v1::Lighting::Backdrop BackdropToProto(Backdrop backdrop) {
  switch (backdrop) {
    case Backdrop::kSky:
      return v1::Lighting::BACKDROP_SKY;
    case Backdrop::kTransparent:
      return v1::Lighting::BACKDROP_TRANSPARENT;
    case Backdrop::kColor:
      return v1::Lighting::BACKDROP_COLOR;
    case Backdrop::kEnvironment:
      return v1::Lighting::BACKDROP_ENVIRONMENT;
  }
  return v1::Lighting::BACKDROP_UNSPECIFIED;
}

}  // namespace

absl::StatusOr<Lighting> FromProto(const v1::Lighting& lighting) {
  Lighting result;
  if (lighting.has_sun_direction()) result.sun_direction = FromProto(lighting.sun_direction());
  if (lighting.has_sun_color()) result.sun_color = FromProto(lighting.sun_color());
  if (lighting.has_sun_intensity()) result.sun_intensity = lighting.sun_intensity();
  if (lighting.has_fill_intensity()) result.fill_intensity = lighting.fill_intensity();
  if (lighting.has_ambient_intensity()) result.ambient_intensity = lighting.ambient_intensity();
  if (lighting.has_sky_color()) result.sky_color = FromProto(lighting.sky_color());
  if (lighting.has_horizon_color()) result.horizon_color = FromProto(lighting.horizon_color());
  if (lighting.has_ground_color()) result.ground_color = FromProto(lighting.ground_color());
  if (lighting.has_haze_distance()) result.haze_distance = lighting.haze_distance();
  if (lighting.has_exposure()) result.exposure = lighting.exposure();
  if (lighting.has_environment()) {
    result.environment = lighting.environment() == kNoEnvironment ? "" : lighting.environment();
  }
  if (lighting.has_environment_yaw_degrees()) {
    result.environment_yaw_degrees = lighting.environment_yaw_degrees();
  }
  if (lighting.has_background_color()) {
    result.background_color = FromProto(lighting.background_color());
    result.backdrop = Backdrop::kColor;
  }
  switch (lighting.backdrop()) {
    case v1::Lighting::BACKDROP_UNSPECIFIED:
      break;
    case v1::Lighting::BACKDROP_SKY:
      result.backdrop = Backdrop::kSky;
      break;
    case v1::Lighting::BACKDROP_TRANSPARENT:
      result.backdrop = Backdrop::kTransparent;
      break;
    case v1::Lighting::BACKDROP_COLOR:
      result.backdrop = Backdrop::kColor;
      break;
    case v1::Lighting::BACKDROP_ENVIRONMENT:
      result.backdrop = Backdrop::kEnvironment;
      break;
    default:
      return InvalidArgument("INVALID_ENUM", "backdrop is %d, which is no Backdrop",
                             lighting.backdrop());
  }
  ORRERY_RETURN_IF_ERROR(result.Validate());
  return result;
}

void ToProto(const Lighting& lighting, v1::Lighting* out) {
  if (lighting.sun_direction) ToProto(*lighting.sun_direction, out->mutable_sun_direction());
  if (lighting.sun_color) ToProto(*lighting.sun_color, out->mutable_sun_color());
  if (lighting.sun_intensity) out->set_sun_intensity(*lighting.sun_intensity);
  if (lighting.fill_intensity) out->set_fill_intensity(*lighting.fill_intensity);
  if (lighting.ambient_intensity) out->set_ambient_intensity(*lighting.ambient_intensity);
  if (lighting.sky_color) ToProto(*lighting.sky_color, out->mutable_sky_color());
  if (lighting.horizon_color) ToProto(*lighting.horizon_color, out->mutable_horizon_color());
  if (lighting.ground_color) ToProto(*lighting.ground_color, out->mutable_ground_color());
  if (lighting.haze_distance) out->set_haze_distance(*lighting.haze_distance);
  if (lighting.exposure) out->set_exposure(*lighting.exposure);
  if (lighting.background_color)
    ToProto(*lighting.background_color, out->mutable_background_color());
  if (lighting.backdrop) out->set_backdrop(BackdropToProto(*lighting.backdrop));
  if (lighting.environment) out->set_environment(*lighting.environment);
  if (lighting.environment_yaw_degrees) {
    out->set_environment_yaw_degrees(*lighting.environment_yaw_degrees);
  }
}

}  // namespace orrery::wire
