#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "render/plan/extent.h"
#include "render/plan/shape.h"
#include "render/proxy/proxy.h"
#include "sim/model/model.h"

namespace orrery::render {

// What is worked out once about a model, to draw it. It points into the model.
struct ModelInfo {
  // A shape at a node.
  struct Piece {
    int shape = 0;
    int node = 0;
    int skin = kNone;
  };

  // One mesh in place of several pieces. It has no shapes if the model can have no proxy.
  struct ProxyInfo {
    Proxy proxy;
    std::vector<Shape> shapes;
    std::vector<bool> replaces;  // For each piece.
    int64_t triangles_replaced = 0;
    bool loses_reflections = false;  // It lacks maps or layers that physical shading would show.
  };

  explicit ModelInfo(const Model& model, int variant = kNone);

  // Each kind is built when it is first asked for.
  const ProxyInfo& ProxyFor(Occluders occluders) const;

  const Model* model;
  std::vector<Shape> shapes;
  std::vector<Piece> pieces;  // Those of one skin stand together.
  std::vector<glm::mat4> rest_matrices;
  Extent rest_extent;
  bool suits_blob = false;

 private:
  mutable std::array<std::optional<ProxyInfo>, 2> proxies_;
};

}  // namespace orrery::render
