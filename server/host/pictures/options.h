#pragma once

#include <cstdint>

#include "server/host/pictures/queue/options.h"
#include "server/host/pictures/spec/limits.h"

namespace orrery::server {

struct PictureOptions {
  PictureLimits limits;
  RenderQueueOptions queue;
  int64_t max_cache_bytes = int64_t{128} << 20;  // --max-picture-cache-bytes
  int max_viewers = 256;                         // --max-stream-viewers: of all streams together.
  int max_streams = 16;                          // --max-streams: different ones at once.
};

}  // namespace orrery::server
