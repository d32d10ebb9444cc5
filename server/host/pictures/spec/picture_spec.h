#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>

#include "orrery/v1/render.pb.h"
#include "render/encode/encode.h"
#include "render/frame/draw_list.h"
#include "server/host/pictures/camera/viewpoint.h"
#include "server/host/pictures/spec/file_spec.h"
#include "server/host/pictures/spec/limits.h"
#include "server/host/pictures/spec/text_spec.h"
#include "sim/world/entities/lighting.h"

namespace orrery::server {

// What a gRPC client accepts, less room for the rest of the message.
inline constexpr uint64_t kDefaultMaxBytes = (4 << 20) - (4 << 10);

// The parameters of a thumbnail, snapshot or stream, checked and with their defaults filled in.
struct PictureSpec {
  // What a request that says nothing gets.
  struct Defaults {
    int width = 512;
    int height = 512;
    render::Format format = render::Format::kPng;
    render::Quality quality = render::Quality::High();
    bool stream = false;  // Then video is live, and not a file.
  };

  static absl::StatusOr<PictureSpec> Read(const v1::ThumbnailRequest& request,
                                          const Defaults& defaults, const PictureLimits& limits);
  static absl::StatusOr<PictureSpec> Read(const v1::SnapshotRequest& request,
                                          const Defaults& defaults, const PictureLimits& limits);

  // With no camera, environment or instances yet.
  render::DrawList EmptyList() const;

  FileSpec file;
  Viewpoint viewpoint;
  render::Quality quality;
  render::Overlays overlays;
  TextSpec text;
  Lighting lighting;
  std::optional<double> fps;
  std::optional<double> time;
  uint64_t max_bytes = 0;

  double pace = 1;  // Of a clip: seconds of world time in a second of the video.
  double orbit_degrees_per_second = 0;
  bool fragmented_mp4 = false;  // A stream's access units are wrapped so for its reader.
};

// Refuses a `value` below 1, or over the `limit` that `flag` sets.
absl::Status CheckLimit(std::string_view field, int64_t value, int64_t limit,
                        std::string_view flag);

// Refuses a picture of no pixels, or of too many.
absl::Status CheckSize(const FileSpec& file, const PictureLimits& limits);

// Refuses a picture of `bytes` if that is over `max_bytes`.
absl::Status CheckBytes(uint64_t bytes, uint64_t max_bytes);

}  // namespace orrery::server
