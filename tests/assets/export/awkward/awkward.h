#pragma once

#include <map>
#include <memory>
#include <string>

#include "sim/model/model.h"

namespace orrery {

// Models that are sound but that glTF cannot hold as they stand, by what is awkward about them.
std::map<std::string, std::shared_ptr<const Model>> AwkwardModels();

}  // namespace orrery
