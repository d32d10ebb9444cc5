#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "render/proxy/binding.h"
#include "render/proxy/proxy.h"

namespace orrery::render {

using Corners = std::array<uint32_t, 3>;

// A model's parts in the rest pose, as one list of triangles within a radius of 1 of the origin.
struct RestMesh {
  struct Vertex {
    glm::vec3 position;
    glm::vec3 normal;  // Zero if its primitive is shaded flat.
    Binding binding;
    uint32_t part;
    uint32_t index;  // In the part's primitive.
  };

  // Sets the proxy's `skin` and `mesh_nodes`. It is empty if the parts cannot have a proxy.
  static RestMesh Of(std::span<const ProxyPart> parts, std::span<const glm::mat4> rest_matrices,
                     Proxy& proxy);

  // Along the triangle's normal, and as long as its area.
  glm::vec3 AreaVector(const Corners& triangle) const;

  std::vector<Vertex> vertices;
  std::vector<Corners> triangles;  // Each has some area.
};

// Whether each of the part's joints can be bound anew in the rest pose. That needs matrices with
// inverses, and joints that roughly agree on where the vertices that they share belong.
bool CanRebindAtRest(const ProxyPart& part, std::span<const glm::mat4> rest_matrices);

}  // namespace orrery::render
