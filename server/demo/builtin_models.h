#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sim/model/model.h"

namespace orrery::server {

struct BuiltinModel {
  std::string name;
  std::shared_ptr<const Model> model;
};

// The models that every server has, described in docs/demo.md. The first call generates them.
const std::vector<BuiltinModel>& BuiltinModels();

}  // namespace orrery::server
