#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <optional>
#include <stop_token>

#include "orrery/v1/render.pb.h"
#include "render/gl/renderer.h"
#include "server/host/pictures/frames/frame_content.h"
#include "server/host/pictures/spec/file_spec.h"

namespace orrery::server {

// Draws and encodes the frames of one live video, in this process or on a render worker. A frame
// takes three calls, in order. Its Start may overlap the Encode of the frame before, and no other
// calls may overlap.
//
// A call that returns nothing has lost the frame with its worker. The video then goes on at a key
// frame, and the next frame must not be a repeat.
class LiveEncoder {
 public:
  struct Frame {
    FrameContent* content = nullptr;  // Null repeats the last picture. It lives until AwaitDrawn.
    bool key_frame = false;
  };

  // One that works in this process.
  static absl::StatusOr<std::unique_ptr<LiveEncoder>> Create(const FileSpec& file);

  virtual ~LiveEncoder() = default;

  // `renderer` is the calling render thread's, if it has one.
  virtual absl::Status Start(const Frame& frame, render::Renderer* renderer,
                             const std::stop_token& stop) = 0;
  // The result has the frame's counts.
  virtual absl::StatusOr<std::optional<v1::Picture>> AwaitDrawn(const Frame& frame,
                                                                const std::stop_token& stop) = 0;
  // The result has an access unit as its data, `key_frame`, and in a key frame the `codec`.
  virtual absl::StatusOr<std::optional<v1::Picture>> Encode(const std::stop_token& stop) = 0;
};

}  // namespace orrery::server
