#include "sim/collision/body.h"

namespace orrery {
namespace {

bool Meet(const Box& a, const Box& b) {
  return a.min.x <= b.max.x && b.min.x <= a.max.x && a.min.y <= b.max.y && b.min.y <= a.max.y &&
         a.min.z <= b.max.z && b.min.z <= a.max.z;
}

}  // namespace

void Body::Assign(const ModelRef& model, const Transform& transform,
                  std::span<const glm::mat4> matrices, const HiddenNodes& hidden) {
  pieces_.clear();
  bounds_ = {};
  if (!model) {
    Add(kNone, {.center = transform.position});
    return;
  }
  const glm::dmat4 placement = transform.ToMatrix();
  const Rig& rig = model->rig();
  const std::vector<bool> skipped = hidden.HiddenBoxes(*model->model);
  for (int node = 0; node < rig.skeleton.size(); ++node) {
    if (rig.part_boxes[node].empty() || (!skipped.empty() && skipped[node])) continue;
    Add(node, OrientedBox::Of(rig.part_boxes[node], placement * glm::dmat4(matrices[node])));
  }
}

void Body::Add(int node, const OrientedBox& box) {
  pieces_.push_back({node, box, box.Bounds()});
  bounds_.Include(pieces_.back().bounds);
}

void Body::ForEachTouch(const Body& other, absl::FunctionRef<bool(int, int)> visit) const {
  if (!Meet(bounds_, other.bounds_)) return;
  for (const Piece& mine : pieces_) {
    if (!Meet(mine.bounds, other.bounds_)) continue;
    for (const Piece& theirs : other.pieces_) {
      const bool touch = Meet(mine.bounds, theirs.bounds) && Touches(mine.box, theirs.box);
      if (touch && !visit(mine.node, theirs.node)) return;
    }
  }
}

}  // namespace orrery
