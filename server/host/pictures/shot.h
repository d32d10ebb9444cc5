#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>

#include "orrery/v1/render.pb.h"
#include "render/encode/encode.h"
#include "render/frame/draw_list.h"
#include "server/host/pictures/options.h"
#include "server/host/pictures/print.h"
#include "server/host/pictures/viewpoint.h"
#include "sim/world/entities/lighting.h"

namespace orrery::server {

// What a request of any kind says about how to draw and encode, checked and with its defaults.
struct Shot {
  // What a request that says nothing gets.
  struct Defaults {
    int width = 512;
    int height = 512;
    render::Format format = render::Format::kPng;
    render::Quality quality = render::Quality::High();
  };

  static absl::StatusOr<Shot> Read(const v1::ThumbnailRequest& request, const Defaults& defaults,
                                   const PictureLimits& limits);
  static absl::StatusOr<Shot> Read(const v1::SnapshotRequest& request, const Defaults& defaults,
                                   const PictureLimits& limits);

  double aspect() const { return static_cast<double>(width) / height; }

  Print::Form form() const;
  // With no camera, environment or instances yet.
  render::DrawList EmptyList() const;

  int width = 0;  // Of one frame.
  int height = 0;
  render::Output output = render::Output::kColor;
  Viewpoint viewpoint;
  render::Quality quality;
  render::Overlays overlays;
  Lighting lighting;

  int frames = 1;
  int columns = 1;  // Of a contact sheet.
  bool animated = false;
  std::optional<double> fps;
  std::optional<double> time;

  render::Format format = render::Format::kPng;
  int image_quality = render::kDefaultImageQuality;
  uint64_t max_bytes = 0;
};

// Refuses a `value` below 1, or over the `limit` that `flag` sets.
absl::Status CheckLimit(std::string_view field, int64_t value, int64_t limit,
                        std::string_view flag);

// Refuses a picture of no pixels, or of too many.
absl::Status CheckSize(const Print::Form& form, const PictureLimits& limits);

// Refuses a picture of `bytes` if that is over `max_bytes`.
absl::Status CheckBytes(uint64_t bytes, uint64_t max_bytes);

}  // namespace orrery::server
