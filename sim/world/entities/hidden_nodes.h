#pragma once

#include "sim/model/hidden_nodes.h"
#include "sim/world/entities/entity.h"

namespace orrery {

inline HiddenNodes HiddenNodesOf(const Entity& entity) {
  if (!entity.model) return {};
  const Model& model = *entity.model->model;
  const Traits& traits = *entity.traits;
  if (traits.hidden_nodes.empty() && model.hidden_nodes.empty()) return {};
  return HiddenNodes::Of(model, traits.hidden_nodes, traits.shown_nodes);
}

}  // namespace orrery
