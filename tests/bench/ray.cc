#include <cmath>
#include <optional>
#include <vector>

#include "sim/anim/posing.h"
#include "sim/base/error.h"
#include "sim/base/random.h"
#include "sim/collision/raycast.h"
#include "sim/collision/triangles.h"
#include "sim/model/triangle_bvh.h"
#include "tests/bench/benchmark.h"
#include "tests/support/anywhere.h"
#include "tests/support/terrain.h"

namespace orrery::bench {
namespace {

class RayBenchmark : public Benchmark {
 public:
  std::vector<Flag> Flags() override {
    return {{"--triangles", &triangles_, "In the terrain"}, {"--rays", &rays_, "Of each kind"}};
  }

  absl::StatusOr<Report> Run() override {
    const auto side = static_cast<uint32_t>(std::ceil(std::sqrt(triangles_ / 2.0)));
    const auto terrain = std::make_shared<const NamedModel>(
        NamedModel{.name = "terrain", .model = TerrainModel(side)});
    World world;
    const Command spawn = Spawn{.name = "terrain", .model = "terrain"};
    const auto find_model = [&](std::string_view) { return absl::StatusOr<ModelRef>(terrain); };
    ORRERY_RETURN_IF_ERROR(world.Apply({&spawn, 1}, find_model).status());

    const double start = CpuSeconds();
    TriangleBvh::Of(terrain->model->meshes[0].primitives[0]);
    Report report{{"triangles", 2.0 * side * side}, {"build_ms", 1e3 * (CpuSeconds() - start)}};

    // Straight down, as for a height; slanting, as a camera picks; and nearly level, as a line of
    // sight, which passes close to the most triangles.
    for (const auto& [kind, spread] :
         {std::pair("down", 0.0), {"slanting", 2.0}, {"level", 30.0}}) {
      const std::vector<Ray> rays = MakeRays(side, spread);
      report.emplace_back(absl::StrFormat("us_per_%s_ray", kind), 1e6 * SecondsPerRay(world, rays));
      ORRERY_RETURN_IF_ERROR(CheckAgainstEveryTriangle(world, *terrain->model, rays));
    }
    return report;
  }

 private:
  static constexpr size_t kRaysToCheck = 30;

  // From just above the hills. For each metre that a ray falls, it goes up to `spread` sideways.
  std::vector<Ray> MakeRays(uint32_t side, double spread) const {
    Random random(1);
    std::vector<Ray> rays(rays_);
    for (Ray& ray : rays) {
      ray = {Anywhere(random, side / 2.0), Anywhere(random, spread)};
      ray.origin.y = 8;
      ray.direction.y = -1;
      ray.direction = glm::normalize(ray.direction);
    }
    return rays;
  }

  static double SecondsPerRay(const World& world, const std::vector<Ray>& rays) {
    const double start = CpuSeconds();
    for (const Ray& ray : rays) Raycast(world, ray, {.triangles = true});
    return (CpuSeconds() - start) / static_cast<double>(rays.size());
  }

  static absl::Status CheckAgainstEveryTriangle(const World& world, const Model& model,
                                                const std::vector<Ray>& rays) {
    const Pose pose = WithoutBvh(PoseOf(model.rig, {}, 0));
    for (size_t i = 0; i < rays.size() && i < kRaysToCheck; ++i) {
      const std::vector<RayHit> found = Raycast(world, rays[i], {.triangles = true});
      const std::optional<NodeHit> expected = Hit(rays[i], model, pose, glm::dmat4(1));
      if ((found.empty() ? -1 : found[0].distance) !=
          (expected ? expected->surface.distance : -1)) {
        return Internal("WRONG_HIT", "ray %d differs from the plain twin", i);
      }
    }
    return absl::OkStatus();
  }

  int triangles_ = 500'000;
  int rays_ = 100'000;
};

const Registration<RayBenchmark> kRay("ray",
                                      "Cast rays at the triangles of a terrain, on one thread");

}  // namespace
}  // namespace orrery::bench
