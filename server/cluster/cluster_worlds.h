// Creates and lists the worlds of a whole cluster, which no single owner can do.

#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <string>

#include "orrery/v1/world.pb.h"
#include "server/access/grant.h"
#include "server/cluster/cluster.h"
#include "server/cluster/pod_requests.h"
#include "server/host/worlds/host_factory.h"

namespace orrery::server {

// Adds `world` to the store unless one of its name exists, and returns whether it did. It blocks.
absl::StatusOr<bool> CreateIfAbsent(Cluster& cluster, const NewWorld& world);

// Builds one page of ListWorlds. `state` decides which worlds are on it, and their descriptions
// come from `pages`, which holds each pod's answer to the same request.
void MergeWorldPages(const ClusterState& state, const PodAnswers& pages, const Grant& grant,
                     size_t page_size, const std::string& after, v1::ListWorldsResponse& response);

}  // namespace orrery::server
