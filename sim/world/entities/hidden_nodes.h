#pragma once

#include "sim/model/hidden_nodes.h"
#include "sim/world/entities/entity.h"

namespace orrery {

inline HiddenNodes HiddenNodesOf(const Entity& entity) {
  const std::vector<std::string>& names = entity.traits->hidden_nodes;
  return entity.model && !names.empty() ? HiddenNodes::Named(entity.model->rig(), names)
                                        : HiddenNodes();
}

}  // namespace orrery
