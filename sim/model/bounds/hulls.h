// A skinned vertex is a weighted mean of where each of its joints would carry it. So boxes that
// ride on the joints hold the whole mesh in any pose, and bounding a pose costs no vertex.

#pragma once

#include <absl/functional/function_ref.h>

#include <vector>

#include "sim/model/model.h"

namespace orrery {

// Where a vertex can be, through the morphs of all clips, in the space of one node that moves it.
struct Attachment {
  int node = 0;
  bool heaviest = false;  // No other node moves the vertex more.
  glm::vec3 center{0};
  glm::vec3 half_size{0};
};

// Visits each attachment of each vertex that indices use. The model's rig is baked.
void ForEachAttachment(const Model& model, const Part& part,
                       absl::FunctionRef<void(const Attachment&)> visit);

// A box that rides on a node.
struct Hull {
  int node = 0;
  glm::vec3 center{0};
  glm::vec3 half_size{0};
};

// Hulls around `parts`: up to `cuts` cubed for each node. More fit more closely.
std::vector<Hull> MakeHulls(const Model& model, const std::vector<Part>& parts, int cuts);

}  // namespace orrery
