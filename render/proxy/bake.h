#pragma once

#include <cstdint>
#include <vector>

#include "render/proxy/simplifier.h"
#include "render/proxy/surface.h"

namespace orrery::render {

// A simplified surface, ready to draw.
struct BakedLevel {
  // Faces share one where their colours and normals agree.
  struct Vertex {
    uint32_t point;
    glm::vec3 color;  // As BaseColorAt gives it.
    glm::vec3 normal;
  };

  std::vector<Vertex> vertices;
  std::vector<Corners> triangles;  // For each face.
  // How far it strays from the samples, as a length. Blurring a colour or a normal over a face, or
  // giving it to another joint, counts in proportion to the face's size.
  float error = 0;
};

// Moves the points that are hidden inward, so that a head does not come through its helmet.
void SinkHiddenPoints(const Surface& surface, SimplifiedSurface& simplified);

// Fits colours and normals to the samples of `surface`. `simplified` has faces.
BakedLevel Bake(const Surface& surface, const SimplifiedSurface& simplified);

}  // namespace orrery::render
