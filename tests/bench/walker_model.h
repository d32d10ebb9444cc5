#pragma once

#include <algorithm>
#include <memory>

#include "server/demo/builtin_models.h"
#include "sim/model/model.h"

namespace orrery::bench {

inline ModelRef WalkerModel() {
  static const ModelRef kWalker = std::make_shared<const NamedModel>(NamedModel{
      .name = "walker",
      .model = std::ranges::find(server::BuiltinModels(), "walker", &server::BuiltinModel::name)
                   ->model});
  return kWalker;
}

}  // namespace orrery::bench
