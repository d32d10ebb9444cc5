#include "tests/bench/detour_crowd.h"

#include <DetourCrowd.h>
#include <DetourNavMeshBuilder.h>
#include <Recast.h>

#include "sim/base/error.h"
#include "tests/walking/walking_world.h"

namespace orrery::bench {
namespace {

constexpr float kCell = 0.2F;
constexpr float kAgentRadius = 0.4F;
constexpr float kAgentHeight = 1.8F;
constexpr int kHeightCells = 9;
constexpr int kClimbCells = 2;

bool Rasterize(const std::vector<Block>& blocks, rcContext& context, rcHeightfield& field) {
  const Primitive& cube = CubeModel()->model->meshes[0].primitives[0];
  std::vector<glm::vec3> corners;
  for (const Block& block : blocks) {
    for (const uint32_t index : cube.indices)
      corners.emplace_back(block.Apply(cube.positions[index]));
  }
  glm::vec3 low;
  glm::vec3 high;
  rcCalcBounds(&corners[0].x, static_cast<int>(corners.size()), &low.x, &high.x);
  const glm::ivec3 cells = glm::ceil((high - low) / kCell);
  bool ok = rcCreateHeightfield(&context, field, cells.x, cells.z, &low.x, &high.x, kCell, kCell);
  for (size_t i = 0; ok && i < corners.size(); i += 3) {
    const bool up = glm::cross(corners[i + 1] - corners[i], corners[i + 2] - corners[i]).y > 0;
    ok = rcRasterizeTriangle(&context, &corners[i].x, &corners[i + 1].x, &corners[i + 2].x,
                             up ? RC_WALKABLE_AREA : RC_NULL_AREA, field, kClimbCells);
  }
  return ok;
}

// One tile for the whole level, which gives Detour its straightest paths.
bool BuildMesh(const std::vector<Block>& blocks, dtNavMesh& out) {
  rcContext context(false);
  rcHeightfield field;
  rcCompactHeightfield open;
  rcContourSet contours;
  rcPolyMesh mesh;
  if (!Rasterize(blocks, context, field)) return false;
  rcFilterWalkableLowHeightSpans(&context, kHeightCells, field);
  if (!rcBuildCompactHeightfield(&context, kHeightCells, kClimbCells, field, open) ||
      !rcErodeWalkableArea(&context, static_cast<int>(kAgentRadius / kCell), open) ||
      !rcBuildRegionsMonotone(&context, open, 0, 64, 400) ||
      !rcBuildContours(&context, open, 1.3F, 0, contours) ||
      !rcBuildPolyMesh(&context, contours, DT_VERTS_PER_POLYGON, mesh)) {
    return false;
  }
  std::fill_n(mesh.flags, mesh.npolys, 1);
  dtNavMeshCreateParams params{.verts = mesh.verts,
                               .vertCount = mesh.nverts,
                               .polys = mesh.polys,
                               .polyFlags = mesh.flags,
                               .polyAreas = mesh.areas,
                               .polyCount = mesh.npolys,
                               .nvp = mesh.nvp,
                               .walkableHeight = kAgentHeight,
                               .walkableRadius = kAgentRadius,
                               .walkableClimb = kClimbCells * kCell,
                               .cs = kCell,
                               .ch = kCell,
                               .buildBvTree = true};
  rcVcopy(params.bmin, mesh.bmin);
  rcVcopy(params.bmax, mesh.bmax);
  unsigned char* data = nullptr;
  int size = 0;
  return dtCreateNavMeshData(&params, &data, &size) &&
         dtStatusSucceed(out.init(data, size, DT_TILE_FREE_DATA));
}

class DetourCrowd : public CrowdEngine {
 public:
  bool Start(const CrowdScenario& scenario, float speed) {
    count_ = static_cast<int>(scenario.starts.size());
    if (!BuildMesh(scenario.blocks, mesh_) || !crowd_.init(count_, kAgentRadius, &mesh_))
      return false;
    dtObstacleAvoidanceParams avoidance = *crowd_.getObstacleAvoidanceParams(0);
    avoidance.velBias = 0.5F;
    avoidance.adaptiveDivs = 5;
    avoidance.adaptiveRings = 2;
    avoidance.adaptiveDepth = 2;
    crowd_.setObstacleAvoidanceParams(0, &avoidance);
    const dtCrowdAgentParams agent{.radius = kAgentRadius,
                                   .height = kAgentHeight,
                                   .maxAcceleration = 8,
                                   .maxSpeed = speed,
                                   .collisionQueryRange = 12 * kAgentRadius,
                                   .pathOptimizationRange = 30 * kAgentRadius,
                                   .updateFlags = DT_CROWD_ANTICIPATE_TURNS |
                                                  DT_CROWD_OBSTACLE_AVOIDANCE |
                                                  DT_CROWD_OPTIMIZE_VIS | DT_CROWD_OPTIMIZE_TOPO};
    for (int i = 0; i < count_; ++i) {
      const glm::vec3 start = scenario.starts[i];
      const glm::vec3 goal = scenario.goals[i];
      dtPolyRef polygon = 0;
      glm::vec3 on_mesh;
      crowd_.getNavMeshQuery()->findNearestPoly(&goal.x, crowd_.getQueryHalfExtents(),
                                                crowd_.getFilter(0), &polygon, &on_mesh.x);
      if (crowd_.addAgent(&start.x, &agent) != i ||
          !crowd_.requestMoveTarget(i, polygon, &on_mesh.x))
        return false;
    }
    return true;
  }

  void Update() override { crowd_.update(kUpdateSeconds, nullptr); }

  std::vector<glm::dvec3> Positions() const override {
    std::vector<glm::dvec3> positions(count_);
    for (int i = 0; i < count_; ++i) {
      const float* const at = crowd_.getAgent(i)->npos;
      positions[i] = {at[0], 0, at[2]};
    }
    return positions;
  }

 private:
  dtNavMesh mesh_;
  mutable dtCrowd crowd_;  // Its getAgent is not const.
  int count_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<CrowdEngine>> MakeDetourCrowd(const CrowdScenario& scenario,
                                                             double speed) {
  auto crowd = std::make_unique<DetourCrowd>();
  if (!crowd->Start(scenario, static_cast<float>(speed)))
    return Internal("PEER_FAILED", "DetourCrowd could not be set up");
  return crowd;
}

}  // namespace orrery::bench
