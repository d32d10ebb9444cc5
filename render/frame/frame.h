#pragma once

#include <cstdint>
#include <vector>

namespace orrery::render {

// A picture as drawn, top row first. Only the pixels of the list's Output are filled.
struct Frame {
  int width = 0;
  int height = 0;

  std::vector<uint8_t> rgba;  // sRGB with straight alpha, four bytes a pixel.
  std::vector<float> depth;   // Metres along the line of sight; 0 where there is nothing.
  std::vector<uint64_t> ids;  // Instance::id, never blended; 0 where there is nothing.
  // Three a pixel, along the world's axes: of unit length, or zeros where there is nothing.
  std::vector<float> normals;

  int64_t triangles = 0;  // Drawn for the camera, so not counting shadows.
  int instances_drawn = 0;
  int instances_over_budget = 0;  // In view, and left out for Quality::triangle_budget.
};

}  // namespace orrery::render
