#pragma once

#include <cstddef>
#include <string>

#include "assets/import/pipeline/request.h"
#include "sim/model/model.h"

namespace orrery::server {

// A serialised v1.ModelInfo without its nodes, so that a model can be listed without being loaded.
// A built-in model has no `source`.
std::string Summarize(const NamedModel& named, size_t compiled_bytes,
                      const assets::ImportRequest* source);

}  // namespace orrery::server
