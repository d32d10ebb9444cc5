#pragma once

#include <cstdint>
#include <vector>

#include "render/frame/frame.h"

namespace orrery::render {

// Y'CbCr 4:2:0 by BT.709's matrix, in the limited range. Each plane has no padding.
struct YuvImage {
  std::vector<uint8_t> luma;
  std::vector<uint8_t> blue;
  std::vector<uint8_t> red;
};

// `frame` has colour, and even sides. What is transparent comes out white, as in a JPEG.
void ConvertToYuv(const Frame& frame, YuvImage& image);

}  // namespace orrery::render
