#include "server/host/pictures/shot.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "orrery/v1/render.pb.h"
#include "proto/wire/geometry/geometry.h"
#include "proto/wire/world/lighting.h"
#include "sim/base/error.h"
#include "sim/math/ranges.h"

// A field's value, if the request has one.
#define IF_SET(field) (request.has_##field() ? std::optional(request.field()) : std::nullopt)

namespace orrery::server {
namespace {

// What a gRPC client accepts, less room for the rest of the message.
constexpr uint64_t kDefaultMaxBytes = (4 << 20) - (4 << 10);
constexpr double kMinFps = 0.001;

absl::Status Unknown(std::string_view field, int value) {
  return InvalidArgument("INVALID_ENUM", "%s is %d, which is none of its values", field, value);
}

// "f80" or "ff8800", perhaps after a "#".
std::optional<Color> ParseHex(std::string_view text) {
  if (text.starts_with('#')) text.remove_prefix(1);
  uint32_t number = 0;
  const char* end = std::from_chars(text.begin(), text.end(), number, 16).ptr;
  if ((text.size() != 3 && text.size() != 6) || end != text.end()) return std::nullopt;
  const int bits = text.size() == 3 ? 4 : 8;
  const uint32_t full = (1U << bits) - 1;
  const auto channel = [&](int index) {
    return static_cast<float>(number >> (bits * index) & full) / static_cast<float>(full);
  };
  return Color{channel(2), channel(1), channel(0)};
}

absl::StatusOr<Lighting> ReadBackground(const std::string& text) {
  const std::string name = absl::AsciiStrToLower(text);
  if (name.empty()) return Lighting{};
  if (name == "transparent") return Lighting{.backdrop = Lighting::Backdrop::kTransparent};
  if (name == "sky") return Lighting{.backdrop = Lighting::Backdrop::kSky};
  const std::optional<Color> color = ParseHex(name == "white"   ? "fff"
                                              : name == "black" ? "000"
                                                                : name);
  if (color) return Lighting{.backdrop = Lighting::Backdrop::kColor, .background_color = color};
  return InvalidArgument(
      "INVALID_BACKGROUND",
      "background is %s; it must be transparent, sky, white, black or a colour such as 1e90ff",
      Quoted(text));
}

std::optional<glm::dvec3> VectorOf(const std::optional<v1::Vec3>& vector) {
  return vector ? std::optional(wire::FromProto(*vector)) : std::nullopt;
}

template <typename Request>
Viewpoint ViewpointOf(const Request& request) {
  return {.eye = VectorOf(IF_SET(eye)),
          .target = VectorOf(IF_SET(target)),
          .up = VectorOf(IF_SET(up)),
          .fov_degrees = IF_SET(fov_degrees),
          .yaw_degrees = IF_SET(yaw_degrees),
          .pitch_degrees = IF_SET(pitch_degrees),
          .distance = IF_SET(distance),
          .orthographic = request.orthographic(),
          .orthographic_height = IF_SET(orthographic_height),
          .near = IF_SET(near),
          .far = IF_SET(far)};
}

template <typename Request>
absl::StatusOr<render::Quality> ReadQuality(const Request& request, render::Quality quality,
                                            const PictureLimits& limits) {
  if (!v1::Quality_IsValid(request.quality())) return Unknown("quality", request.quality());
  if (request.quality() == v1::QUALITY_FAST) quality = render::Quality::Fast();
  if (request.quality() == v1::QUALITY_BALANCED) quality = render::Quality::Balanced();
  if (request.quality() == v1::QUALITY_HIGH) quality = render::Quality::High();

  if (!v1::Shading_IsValid(request.shading())) return Unknown("shading", request.shading());
  if (request.shading() == v1::SHADING_UNLIT) quality.shading = render::Shading::kUnlit;
  if (request.shading() == v1::SHADING_PLAIN) quality.shading = render::Shading::kPlain;
  if (request.shading() == v1::SHADING_PHYSICAL) quality.shading = render::Shading::kPhysical;

  if (request.has_shadows() && !request.shadows()) quality.shadows = render::Shadows::kNone;
  if (request.has_antialias()) {
    quality.samples = request.antialias() ? render::Quality::High().samples : 1;
  }
  quality.triangle_budget =
      IF_SET(triangle_budget)
          .value_or(std::min(quality.triangle_budget, limits.max_triangle_budget));
  ORRERY_RETURN_IF_ERROR(CheckLimit("triangle_budget", quality.triangle_budget,
                                    limits.max_triangle_budget, "--max-triangle-budget"));
  return quality;
}

absl::Status ReadSize(std::optional<int> width, std::optional<int> height,
                      const Shot::Defaults& defaults, const PictureLimits& limits, Shot& shot) {
  const int max_side = std::min(limits.max_side, render::kMaxImageSide);
  if (width) ORRERY_RETURN_IF_ERROR(CheckLimit("width", *width, max_side, "--max-picture-side"));
  if (height) ORRERY_RETURN_IF_ERROR(CheckLimit("height", *height, max_side, "--max-picture-side"));
  const double scale = width    ? static_cast<double>(*width) / defaults.width
                       : height ? static_cast<double>(*height) / defaults.height
                                : std::min(1.0, static_cast<double>(max_side) / defaults.width);
  const auto scaled = [&](int side) {
    return std::clamp(static_cast<int>(std::lround(side * scale)), 1, max_side);
  };
  shot.width = width.value_or(scaled(defaults.width));
  shot.height = height.value_or(scaled(defaults.height));
  return absl::OkStatus();
}

absl::Status ReadFrames(int frames, std::optional<int> columns, const PictureLimits& limits,
                        Shot& shot) {
  ORRERY_RETURN_IF_ERROR(CheckLimit("frames", frames, limits.max_frames, "--max-picture-frames"));
  if (columns) ORRERY_RETURN_IF_ERROR(CheckRange("columns", *columns, 1));
  shot.frames = frames;
  shot.columns = std::min(frames, columns.value_or(static_cast<int>(std::ceil(std::sqrt(frames)))));
  ORRERY_RETURN_IF_ERROR(CheckSize(shot.form(), limits));
  // The one format whose size is known before anything is drawn.
  if (shot.format != render::Format::kNpy) return absl::OkStatus();
  return CheckBytes(shot.form().pixels() * (shot.output == render::Output::kIds ? 8 : 4),
                    shot.max_bytes);
}

absl::Status ReadFormat(v1::Format format, v1::Output output, render::Format usual, Shot& shot) {
  if (!v1::Output_IsValid(output)) return Unknown("output", output);
  if (output == v1::OUTPUT_DEPTH) shot.output = render::Output::kDepth;
  if (output == v1::OUTPUT_IDS) shot.output = render::Output::kIds;
  const bool color = shot.output == render::Output::kColor;

  if (!v1::Format_IsValid(format)) return Unknown("format", format);
  shot.format = shot.animated ? render::Format::kWebp : color ? usual : render::Format::kNpy;
  if (format == v1::FORMAT_PNG) shot.format = render::Format::kPng;
  if (format == v1::FORMAT_JPEG) shot.format = render::Format::kJpeg;
  if (format == v1::FORMAT_WEBP) shot.format = render::Format::kWebp;
  if (format == v1::FORMAT_NPY) shot.format = render::Format::kNpy;

  if (shot.animated && shot.format != render::Format::kWebp) {
    return InvalidArgument("INVALID_FORMAT", "format: only WebP can be animated");
  }
  if (!color && shot.format != render::Format::kPng && shot.format != render::Format::kNpy) {
    return InvalidArgument("INVALID_FORMAT",
                           "output: depth and ids need an exact format; use PNG or NPY");
  }
  return absl::OkStatus();
}

template <typename Request>
absl::StatusOr<Shot> ReadShot(const Request& request, bool animated, const Shot::Defaults& defaults,
                              const PictureLimits& limits) {
  Shot shot = {.viewpoint = ViewpointOf(request),
               .overlays = {request.skeleton(), request.bounds()},
               .animated = animated,
               .fps = IF_SET(fps),
               .time = IF_SET(time),
               .image_quality = IF_SET(image_quality).value_or(render::kDefaultImageQuality),
               .max_bytes = request.max_bytes() > 0 ? request.max_bytes() : kDefaultMaxBytes};
  ORRERY_RETURN_IF_ERROR(ReadSize(IF_SET(width), IF_SET(height), defaults, limits, shot));
  ORRERY_RETURN_IF_ERROR(ReadFormat(request.format(), request.output(), defaults.format, shot));
  ORRERY_RETURN_IF_ERROR(ReadFrames(IF_SET(frames).value_or(1), IF_SET(columns), limits, shot));
  ORRERY_RETURN_IF_ERROR(
      CheckRange("image_quality", shot.image_quality, 1, render::kBestImageQuality));
  ORRERY_RETURN_IF_ERROR(shot.viewpoint.Validate());
  if (shot.fps) ORRERY_RETURN_IF_ERROR(CheckRange("fps", *shot.fps, kMinFps));
  if (shot.time) ORRERY_RETURN_IF_ERROR(CheckRange("time", *shot.time));
  ORRERY_ASSIGN_OR_RETURN(shot.quality, ReadQuality(request, defaults.quality, limits));

  const absl::StatusOr<Lighting> lighting = wire::FromProto(request.lighting());
  ORRERY_RETURN_IF_ERROR(Within("lighting", lighting.status()));
  ORRERY_ASSIGN_OR_RETURN(const Lighting background, ReadBackground(request.background()));
  shot.lighting = *lighting;
  shot.lighting.Override(background);
  return shot;
}

}  // namespace

absl::StatusOr<Shot> Shot::Read(const v1::ThumbnailRequest& request, const Defaults& defaults,
                                const PictureLimits& limits) {
  return ReadShot(request, request.animated(), defaults, limits);
}

absl::StatusOr<Shot> Shot::Read(const v1::SnapshotRequest& request, const Defaults& defaults,
                                const PictureLimits& limits) {
  return ReadShot(request, /*animated=*/false, defaults, limits);
}

Print::Form Shot::form() const {
  return {.width = width,
          .height = height,
          .output = output,
          .frames = frames,
          .columns = columns,
          .frame_seconds = animated ? std::optional(1 / fps.value_or(1)) : std::nullopt,
          .format = format,
          .image_quality = image_quality};
}

render::DrawList Shot::EmptyList() const {
  return {
      .width = width, .height = height, .output = output, .quality = quality, .overlays = overlays};
}

absl::Status CheckLimit(std::string_view field, int64_t value, int64_t limit,
                        std::string_view flag) {
  if (value < 1) {
    return InvalidArgument("INVALID_NUMBER", "%s is %d; it must be at least 1", field, value);
  }
  if (value > limit) {
    return InvalidArgument("PICTURE_TOO_LARGE", "%s is %d, over the limit of %d (%s)", field, value,
                           limit, flag);
  }
  return absl::OkStatus();
}

absl::Status CheckSize(const Print::Form& form, const PictureLimits& limits) {
  const int max_side = std::min(limits.max_side, render::kMaxImageSide);
  ORRERY_RETURN_IF_ERROR(CheckLimit("width", form.width, max_side, "--max-picture-side"));
  ORRERY_RETURN_IF_ERROR(CheckLimit("height", form.height, max_side, "--max-picture-side"));
  ORRERY_RETURN_IF_ERROR(
      CheckLimit("frames", form.frames, limits.max_frames, "--max-picture-frames"));
  ORRERY_RETURN_IF_ERROR(CheckRange("columns", form.columns, 1, form.frames));
  ORRERY_RETURN_IF_ERROR(CheckLimit("width x height x frames", form.pixels(), limits.max_pixels,
                                    "--max-picture-pixels"));
  const int64_t side = std::max(int64_t{form.columns} * form.width, form.rows() * form.height);
  if (!form.frame_seconds && side > render::kMaxImageSide) {
    return InvalidArgument("PICTURE_TOO_LARGE",
                           "columns: the sheet would be %d pixels long, and an image holds %d; "
                           "change columns, or make the frames smaller",
                           side, render::kMaxImageSide);
  }
  return absl::OkStatus();
}

absl::Status CheckBytes(uint64_t bytes, uint64_t max_bytes) {
  if (bytes <= max_bytes) return absl::OkStatus();
  return InvalidArgument("PICTURE_TOO_LARGE",
                         "the picture takes %d bytes, and maxBytes is %d; raise max_bytes and what "
                         "your client accepts, or ask for fewer pixels, JPEG or WebP",
                         bytes, max_bytes);
}

}  // namespace orrery::server
