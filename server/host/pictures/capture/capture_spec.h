#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <vector>

#include "orrery/v1/render.pb.h"
#include "server/host/pictures/spec/picture_spec.h"
#include "sim/world/entities/entity.h"

namespace orrery::server {

// A capture's request, checked and with its defaults filled in.
struct CaptureSpec {
  struct View {
    v1::SnapshotRequest request;  // The camera, with the capture's world, session and moment.
    // One for each output. What is copied for the first is enough for all: if there is colour, that
    // comes first, and brings the labels and the entities that only cast shadows.
    std::vector<PictureSpec> pictures;
  };

  static absl::StatusOr<CaptureSpec> Read(const v1::CaptureRequest& request,
                                          const PictureLimits& limits);

  std::vector<View> views;
  PictureLimits limits;  // Of each view.
  bool annotations = true;
  bool joints = true;
  TagFilter tags;
  uint64_t max_bytes = 0;
};

}  // namespace orrery::server
