#pragma once

#include <absl/status/status.h>

#include <functional>

#include "orrery/v1/navigation.pb.h"

namespace orrery::nav {
class NavMesh;
}  // namespace orrery::nav

namespace orrery::server {

// It builds the tiles that it needs, so it may take long. Any thread may call it.
absl::Status AnswerFindPath(const nav::NavMesh& mesh, const v1::FindPathRequest& request,
                            std::function<bool()> should_stop, v1::FindPathResponse* response);

}  // namespace orrery::server
