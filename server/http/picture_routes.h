// The parameters of these routes are the fields of ThumbnailRequest and SnapshotRequest.

#pragma once

#include <string>
#include <string_view>

#include "proto/fields/node.h"
#include "server/http/transcoder.h"

namespace orrery::server::http {

// GET /v1/models/NAME/FILE: thumbnail.png, .jpg, .webp or .npy; or preview.webp or .mp4.
absl::StatusOr<Routing> GetModelPicture(const std::string& name, std::string_view file,
                                        const fields::Node& parameters, const Request& request);

// GET /v1/worlds/NAME/FILE: snapshot.png, .jpg, .webp or .npy; clip.mp4; or stream.mp4 or .mjpeg.
absl::StatusOr<Routing> GetWorldPicture(const std::string& name, std::string_view file,
                                        const fields::Node& parameters, const Request& request);

}  // namespace orrery::server::http
