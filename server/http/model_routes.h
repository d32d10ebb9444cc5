#pragma once

#include <string>

#include "proto/fields/node.h"
#include "server/http/transcoder.h"

namespace orrery::server::http {

// PUT /v1/models/NAME. The parameters are the fields of UploadModelHeader.
absl::StatusOr<Routing> PutModel(const std::string& name, const fields::Node& parameters,
                                 const Request& request);

// PUT /v1/environments/NAME.
absl::StatusOr<Routing> PutEnvironment(const std::string& name, const fields::Node& parameters,
                                       const Request& request);

// GET /v1/models/NAME/model.glb. A `revision` or `hash` parameter makes it immutable.
absl::StatusOr<Routing> GetGlb(const std::string& name, const fields::Node& parameters,
                               const Request& request);

}  // namespace orrery::server::http
