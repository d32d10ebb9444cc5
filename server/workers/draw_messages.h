// Converts what a render worker needs to and from the messages of draw.proto. A value comes back
// equal, and FromProto checks all that it reads.

#pragma once

#include <absl/status/statusor.h>

#include <vector>

#include "orrery/draw/draw.pb.h"
#include "server/host/pictures/frames/frame_content.h"
#include "server/host/pictures/spec/file_spec.h"
#include "server/host/pictures/spec/limits.h"

namespace orrery::server {

void ToProto(const FileSpec& file, draw::FileSpec* out);
void ToProto(const FrameContent& content, draw::FrameContent* out);

absl::StatusOr<FileSpec> FromProto(const draw::FileSpec& message, const PictureLimits& limits);
// `models` are those of the message's hashes, in order. The caller adds the panorama.
absl::StatusOr<FrameContent> FromProto(const draw::FrameContent& message, const FileSpec& file,
                                       std::vector<ModelRef> models, const PictureLimits& limits);

// For a message that breaks the rules of draw.proto.
absl::Status BadDrawing(std::string_view fault);

}  // namespace orrery::server
