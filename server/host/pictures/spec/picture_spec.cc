#include "server/host/pictures/spec/picture_spec.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "orrery/v1/render.pb.h"
#include "proto/wire/geometry/geometry.h"
#include "proto/wire/world/lighting.h"
#include "server/host/pictures/spec/video_spec.h"
#include "sim/base/error.h"
#include "sim/base/number_text.h"
#include "sim/history/replay_clock.h"
#include "sim/math/ranges.h"

// A field's value, if the request has one.
#define IF_SET(field) (request.has_##field() ? std::optional(request.field()) : std::nullopt)

namespace orrery::server {
namespace {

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
  if (name == "environment") return Lighting{.backdrop = Lighting::Backdrop::kEnvironment};
  const std::optional<Color> color = ParseHex(name == "white"   ? "fff"
                                              : name == "black" ? "000"
                                                                : name);
  if (color) return Lighting{.backdrop = Lighting::Backdrop::kColor, .background_color = color};
  return InvalidArgument("INVALID_BACKGROUND",
                         "background is %s; it must be transparent, sky, environment, white, black "
                         "or a colour such as 1e90ff",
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
                      const PictureSpec::Defaults& defaults, const PictureLimits& limits,
                      FileSpec& file) {
  const int max_side = std::min(limits.max_side, render::kMaxImageSide);
  if (width) ORRERY_RETURN_IF_ERROR(CheckLimit("width", *width, max_side, "--max-picture-side"));
  if (height) ORRERY_RETURN_IF_ERROR(CheckLimit("height", *height, max_side, "--max-picture-side"));
  const double scale = width    ? static_cast<double>(*width) / defaults.width
                       : height ? static_cast<double>(*height) / defaults.height
                                : std::min(1.0, static_cast<double>(max_side) / defaults.width);
  const auto scaled = [&](int side) {
    return std::clamp(static_cast<int>(std::lround(side * scale)), 1, max_side);
  };
  file.width = width.value_or(scaled(defaults.width));
  file.height = height.value_or(scaled(defaults.height));
  if (file.video()) {
    file.width = VideoSide(file.width, limits);
    file.height = VideoSide(file.height, limits);
  }
  return absl::OkStatus();
}

absl::Status CheckFrames(int frames, const FileSpec& file, const PictureLimits& limits) {
  return file.video() ? CheckLimit("frames", frames, limits.max_clip_frames, "--max-clip-frames")
                      : CheckLimit("frames", frames, limits.max_frames, "--max-picture-frames");
}

// A model's frames are counted later, once its clip is known.
absl::StatusOr<int> FrameCount(const v1::ThumbnailRequest& request, const FileSpec& /*file*/,
                               const PictureLimits& limits) {
  // The camera is fitted to all of them at once, so an MP4 may have no more than others.
  const int frames = IF_SET(frames).value_or(1);
  ORRERY_RETURN_IF_ERROR(CheckLimit("frames", frames, limits.max_frames, "--max-picture-frames"));
  return frames;
}

absl::StatusOr<int> FrameCount(const v1::SnapshotRequest& request, const FileSpec& file,
                               const PictureLimits& limits) {
  const bool is_clip = file.format == render::Format::kMp4;
  if (request.has_seconds() && !is_clip) {
    return InvalidArgument("CONFLICTING_FIELDS", "seconds is for an MP4 file; leave it out");
  }
  if (request.has_seconds() && request.has_frames()) {
    return InvalidArgument("CONFLICTING_FIELDS", "give seconds or frames, not both");
  }
  if (request.has_frames() || !is_clip) return IF_SET(frames).value_or(1);

  const double seconds = IF_SET(seconds).value_or(kDefaultClipSeconds);
  ORRERY_RETURN_IF_ERROR(CheckRange("seconds", seconds, 0.001));
  const double frames = std::max(1.0, std::round(seconds / *file.frame_seconds));
  if (frames <= limits.max_clip_frames) return static_cast<int>(frames);
  return InvalidArgument("PICTURE_TOO_LARGE",
                         "seconds x fps is %s frames, over the limit of %d (--max-clip-frames)",
                         NumberText(frames), limits.max_clip_frames);
}

absl::Status ReadFrames(int frames, std::optional<int> columns, const PictureLimits& limits,
                        FileSpec& file) {
  ORRERY_RETURN_IF_ERROR(CheckFrames(frames, file, limits));
  if (columns) ORRERY_RETURN_IF_ERROR(CheckRange("columns", *columns, 1));
  file.frames = frames;
  file.columns = std::min(frames, columns.value_or(static_cast<int>(std::ceil(std::sqrt(frames)))));
  return CheckSize(file, limits);
}

absl::Status ReadFormat(v1::Format format, v1::Output output, bool animated,
                        const PictureSpec::Defaults& defaults, FileSpec& file) {
  if (!v1::Output_IsValid(output)) return Unknown("output", output);
  if (output == v1::OUTPUT_DEPTH) file.output = render::Output::kDepth;
  if (output == v1::OUTPUT_IDS) file.output = render::Output::kIds;
  if (output == v1::OUTPUT_NORMALS) file.output = render::Output::kNormals;
  const bool color = file.output == render::Output::kColor;

  if (!v1::Format_IsValid(format)) return Unknown("format", format);
  file.format = animated ? render::Format::kWebp : color ? defaults.format : render::Format::kNpy;
  if (format == v1::FORMAT_PNG) file.format = render::Format::kPng;
  if (format == v1::FORMAT_JPEG) file.format = render::Format::kJpeg;
  if (format == v1::FORMAT_WEBP) file.format = render::Format::kWebp;
  if (format == v1::FORMAT_NPY) file.format = render::Format::kNpy;
  if (format == v1::FORMAT_H264) file.format = render::Format::kH264;
  if (format == v1::FORMAT_MP4) {
    file.format = defaults.stream ? render::Format::kH264 : render::Format::kMp4;
  }

  if (format == v1::FORMAT_H264 && !defaults.stream) {
    return InvalidArgument("INVALID_FORMAT", "format: H264 is for a stream; use MP4");
  }
  if (animated && file.format != render::Format::kWebp && !file.video()) {
    return InvalidArgument("INVALID_FORMAT", "format: only WebP and MP4 can be animated");
  }
  if (!color && file.format != render::Format::kPng && file.format != render::Format::kNpy) {
    return InvalidArgument("INVALID_FORMAT",
                           "output: depth, ids and normals need an exact format; use PNG or NPY");
  }
  return absl::OkStatus();
}

// NPY is the one format whose size is known before anything is drawn.
absl::Status CheckNpyBytes(const FileSpec& file, uint64_t max_bytes) {
  if (file.format != render::Format::kNpy) return absl::OkStatus();
  return CheckBytes(file.NpyBytes(), max_bytes);
}

template <typename Request>
absl::StatusOr<PictureSpec> ReadSpec(const Request& request, bool animated,
                                     const PictureSpec::Defaults& defaults,
                                     const PictureLimits& limits) {
  PictureSpec spec = {
      .viewpoint = ViewpointOf(request),
      .overlays = {request.skeleton(), request.bounds()},
      .text = {request.caption(), request.timestamp(), IF_SET(text_size)},
      .fps = IF_SET(fps),
      .time = IF_SET(time),
      .max_bytes = request.max_bytes() > 0 ? request.max_bytes() : kDefaultMaxBytes};
  FileSpec& file = spec.file;
  ORRERY_RETURN_IF_ERROR(ReadFormat(request.format(), request.output(), animated, defaults, file));
  if (spec.fps) ORRERY_RETURN_IF_ERROR(CheckRange("fps", *spec.fps, kMinFps));
  if (animated || file.video()) {
    file.frame_seconds = 1 / spec.fps.value_or(std::min(kDefaultVideoFps, limits.max_fps));
  }
  file.image_quality = IF_SET(image_quality).value_or(render::kDefaultImageQuality);
  ORRERY_RETURN_IF_ERROR(ReadSize(IF_SET(width), IF_SET(height), defaults, limits, file));
  ORRERY_ASSIGN_OR_RETURN(const int frames, FrameCount(request, file, limits));
  ORRERY_RETURN_IF_ERROR(ReadFrames(frames, IF_SET(columns), limits, file));
  ORRERY_RETURN_IF_ERROR(SetBitrate(IF_SET(bitrate), limits, file));
  ORRERY_RETURN_IF_ERROR(CheckNpyBytes(file, spec.max_bytes));
  ORRERY_RETURN_IF_ERROR(
      CheckRange("image_quality", file.image_quality, 1, render::kBestImageQuality));
  ORRERY_RETURN_IF_ERROR(spec.viewpoint.Validate());
  ORRERY_RETURN_IF_ERROR(spec.text.Validate());
  if constexpr (requires { request.labels(); }) spec.text.labels = IF_SET(labels).value_or(true);
  if (spec.time) ORRERY_RETURN_IF_ERROR(CheckRange("time", *spec.time));
  ORRERY_ASSIGN_OR_RETURN(spec.quality, ReadQuality(request, defaults.quality, limits));

  const absl::StatusOr<Lighting> lighting = wire::FromProto(request.lighting());
  ORRERY_RETURN_IF_ERROR(Within("lighting", lighting.status()));
  ORRERY_ASSIGN_OR_RETURN(const Lighting background, ReadBackground(request.background()));
  spec.lighting = *lighting;
  spec.lighting.Override(background);
  return spec;
}

}  // namespace

absl::StatusOr<PictureSpec> PictureSpec::Read(const v1::ThumbnailRequest& request,
                                              const Defaults& defaults,
                                              const PictureLimits& limits) {
  return ReadSpec(request, request.animated(), defaults, limits);
}

absl::StatusOr<PictureSpec> PictureSpec::Read(const v1::SnapshotRequest& request,
                                              const Defaults& defaults,
                                              const PictureLimits& limits) {
  ORRERY_ASSIGN_OR_RETURN(PictureSpec spec,
                          ReadSpec(request, /*animated=*/false, defaults, limits));
  if (spec.file.video() && !spec.fps) spec.fps = std::min(kDefaultVideoFps, limits.max_fps);
  if ((spec.file.video() || defaults.stream) && spec.fps > limits.max_fps) {
    return InvalidArgument("INVALID_NUMBER", "fps is %s, over the limit of %s (--max-fps)",
                           NumberText(*spec.fps), NumberText(limits.max_fps));
  }
  if (request.has_pace() && !defaults.stream) {
    if (!spec.file.video()) {
      return InvalidArgument("CONFLICTING_FIELDS", "pace is for a stream or a clip; leave it out");
    }
    ORRERY_RETURN_IF_ERROR(CheckReplayPace(request.pace()));
    spec.pace = request.pace();
  }
  spec.orbit_degrees_per_second = request.orbit_degrees_per_second();
  ORRERY_RETURN_IF_ERROR(
      CheckRange("orbit_degrees_per_second", spec.orbit_degrees_per_second, -3600, 3600));
  spec.fragmented_mp4 = defaults.stream && request.format() == v1::FORMAT_MP4;
  return spec;
}

render::DrawList PictureSpec::EmptyList() const {
  return {.width = file.width,
          .height = file.height,
          .output = file.output,
          .quality = quality,
          .overlays = overlays};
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

absl::Status CheckSize(const FileSpec& file, const PictureLimits& limits) {
  const int max_side = std::min(limits.max_side, render::kMaxImageSide);
  ORRERY_RETURN_IF_ERROR(CheckLimit("width", file.width, max_side, "--max-picture-side"));
  ORRERY_RETURN_IF_ERROR(CheckLimit("height", file.height, max_side, "--max-picture-side"));
  ORRERY_RETURN_IF_ERROR(CheckFrames(file.frames, file, limits));
  if (file.video()) return CheckVideoSize(file, limits);
  ORRERY_RETURN_IF_ERROR(CheckRange("columns", file.columns, 1, file.frames));
  ORRERY_RETURN_IF_ERROR(CheckLimit("width x height x frames", file.pixels(), limits.max_pixels,
                                    "--max-picture-pixels"));
  const int64_t side = std::max(int64_t{file.columns} * file.width, file.rows() * file.height);
  if (!file.animated() && side > render::kMaxImageSide) {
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
                         "the picture takes %d bytes, and maxBytes is %d; raise it and your "
                         "client's limit, or ask for fewer pixels or a more compact format",
                         bytes, max_bytes);
}

}  // namespace orrery::server
