#include "server/host/reads/find_path.h"

#include <utility>

#include "proto/wire/geometry/geometry.h"
#include "proto/wire/world/navigation.h"
#include "sim/base/error.h"
#include "sim/math/ranges.h"
#include "sim/nav/routes/planner.h"

namespace orrery::server {
namespace {

// A goal that cannot be reached is an answer, and no error.
absl::Status ErrorOf(RouteFailure failure, const nav::MeshQuery& query) {
  const WorldLimits& limits = query.mesh().limits();
  if (failure == RouteFailure::kNoGround) {
    return FailedPrecondition("NO_GROUND",
                              "the world has no ground; make an entity that has a model solid");
  }
  if (failure == RouteFailure::kStartOffGround) {
    return FailedPrecondition("START_OFF_GROUND",
                              "from is inside a wall, or has no ground that an agent can stand on");
  }
  if (failure != RouteFailure::kLevelTooLarge) return absl::OkStatus();
  if (query.met_large_tile()) {
    return ResourceExhausted("LEVEL_TOO_LARGE",
                             "a tile of the navigation mesh has over %d triangles, or more floors "
                             "than fit; make a simpler model solid, or raise --max-tile-triangles",
                             limits.max_tile_triangles);
  }
  return ResourceExhausted(
      "LEVEL_TOO_LARGE",
      "the search needs over %d tiles; ask for a shorter way, or raise --max-search-tiles",
      limits.max_search_tiles);
}

}  // namespace

absl::Status AnswerFindPath(const nav::NavMesh& mesh, const v1::FindPathRequest& request,
                            std::function<bool()> should_stop, v1::FindPathResponse* response) {
  const nav::RouteRequest wanted{wire::FromProto(request.from()), {wire::FromProto(request.to())}};
  ORRERY_RETURN_IF_ERROR(CheckVector("from", wanted.start));
  ORRERY_RETURN_IF_ERROR(CheckVector("to", wanted.goals[0]));
  nav::MeshQuery query(mesh, {.should_stop = std::move(should_stop)});
  const nav::PlannedRoute route = nav::PlanRoute(query, wanted);
  ORRERY_RETURN_IF_ERROR(ErrorOf(route.failure, query));
  for (const glm::dvec3& point : route.points) wire::ToProto(point, response->add_points());
  response->set_complete(route.failure == RouteFailure::kNone);
  response->set_failure(wire::ToProto(route.failure));
  response->set_length(route.length());
  return absl::OkStatus();
}

}  // namespace orrery::server
