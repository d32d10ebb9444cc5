#pragma once

#include <span>
#include <string>

#include "server/http/messages.h"
#include "server/viewer/viewer.h"

namespace orrery::server::http {

// GET of one of the viewer's files. It is compressed if the client accepts that.
Response GetViewerFile(const ViewerFile& file, const Request& request,
                       std::span<const std::string> cors_origins);

}  // namespace orrery::server::http
