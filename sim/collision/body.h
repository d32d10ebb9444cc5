#pragma once

#include <absl/functional/function_ref.h>

#include <algorithm>
#include <span>
#include <vector>

#include "sim/collision/oriented_box.h"
#include "sim/model/hidden_nodes.h"
#include "sim/world/world.h"

namespace orrery {

// What an entity collides as at one moment, in world space: a box for each node that moves
// geometry which shows. An entity without a model is one point.
class Body {
 public:
  struct Piece {
    int node = kNone;
    OrientedBox box;
    Box bounds;
  };

  // Takes the shape of a model, or of none, in a pose, reusing this body's memory.
  void Assign(const ModelRef& model, const Transform& transform,
              std::span<const glm::mat4> matrices, const HiddenNodes& hidden = {});

  // Calls visit(node, other_node) for each two pieces that touch, in order of the nodes, until it
  // returns false.
  void ForEachTouch(const Body& other, absl::FunctionRef<bool(int, int)> visit) const;

  const std::vector<Piece>& pieces() const { return pieces_; }
  // `node` is that of one of the pieces.
  const OrientedBox& BoxOf(int node) const {
    return std::ranges::lower_bound(pieces_, node, {}, &Piece::node)->box;
  }

 private:
  void Add(int node, const OrientedBox& box);

  std::vector<Piece> pieces_;
  Box bounds_;
};

}  // namespace orrery
