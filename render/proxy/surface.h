#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "render/proxy/binding.h"
#include "render/proxy/proxy.h"
#include "render/proxy/rest_mesh.h"

namespace orrery::render {

// What is simplified: a rest mesh with the vertices of each node welded, and what its faces look
// like. Colours are as BaseColorAt gives them.
struct Surface {
  struct Point {
    float visibility() const { return front_visibility + back_visibility; }

    glm::vec3 position;
    Binding binding;
    int node;  // Whose mesh it is in.
    // The shares of the directions from which its faces show their fronts and their backs.
    float front_visibility = 0;
    float back_visibility = 0;
  };

  struct Face {
    Corners points;
    uint32_t part;
    std::array<glm::vec3, 3> normals;
    glm::vec3 color;  // The mean.
    float color_variance;
  };

  // A point of the rest mesh itself, which a level is fitted to and measured against.
  struct Sample {
    glm::vec3 position;
    glm::vec3 normal;
    glm::vec3 color;
    Influence heaviest;
    int node;
    float weight;  // For its colour and normal: near 0 if it is hidden, and otherwise near 1.
  };

  static Surface Of(const RestMesh& mesh, std::span<const ProxyPart> parts,
                    std::span<const Image> images, Occluders occluders);

  // How much a triangle over these points matters. Another pose may show what the rest pose hides,
  // so it is never 0.
  float Importance(const Corners& triangle) const;

  std::vector<Point> points;
  std::vector<Face> faces;
  // As dense as the surface is important, and so are any first few of them.
  std::vector<Sample> samples;
  bool closed = false;  // Hardly any single-sided face can be seen from behind.
};

// Along the normal of a triangle over `points`, and as long as its area.
inline glm::vec3 AreaVector(std::span<const Surface::Point> points, const Corners& triangle) {
  const glm::vec3& first = points[triangle[0]].position;
  return 0.5F *
         glm::cross(points[triangle[1]].position - first, points[triangle[2]].position - first);
}

}  // namespace orrery::render
