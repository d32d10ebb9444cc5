#pragma once

#include <cstddef>
#include <string>

#include "assets/import/pipeline/request.h"
#include "sim/model/model.h"

namespace orrery::v1 {
class ModelInfo;
}

namespace orrery::server {

// Replaces the clips of `info`.
void DescribeClips(const Rig& rig, v1::ModelInfo& info);

// A serialised v1.ModelInfo without its nodes, so that a model can be listed without being loaded.
// A built-in model has no `source`.
std::string Summarize(const NamedModel& named, size_t compiled_bytes,
                      const assets::ImportRequest* source);

}  // namespace orrery::server
