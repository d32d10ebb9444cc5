#include <absl/strings/str_cat.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>

#include "sim/base/error.h"
#include "tests/bench/benchmark.h"
#include "tests/bench/detour_crowd.h"
#include "tests/walking/walking_world.h"

namespace orrery::bench {
namespace {

constexpr double kCrowdSpeed = 1.4;
constexpr double kArrivalDistance = 0.5;
// Agents of radius 0.4 overlap if they are in each other by more than a tenth of their width.
constexpr double kOverlapDistance = 0.72;

// An update is three whole ticks of a world, with their commits.
class OrreryCrowd : public CrowdEngine {
 public:
  explicit OrreryCrowd(int threads) : world_({}, threads) {}

  absl::Status Start(const CrowdScenario& scenario) {
    count_ = scenario.starts.size();
    ORRERY_RETURN_IF_ERROR(world_.Start(scenario, kCrowdSpeed));
    world_.Step(0);  // Meshes and first routes are not timed, for either engine.
    return absl::OkStatus();
  }

  void Update() override {
    for (int tick = 0; tick < 3; ++tick) world_.Step();
  }

  std::vector<glm::dvec3> Positions() const override {
    std::vector<glm::dvec3> positions(count_);
    for (size_t i = 0; i < count_; ++i) positions[i] = world_.PositionOf(absl::StrCat(i));
    return positions;
  }

 private:
  WalkingWorld world_;
  size_t count_ = 0;
};

class CrowdBenchmark : public Benchmark {
 public:
  std::vector<Flag> Flags() override {
    return {{"--agents", &agents_, "In each engine"},
            {"--bottleneck", &bottleneck_, "Leave rooms through doors, instead of crossing flows"},
            {"--threads", &threads_, "For Orrery; DetourCrowd has one"},
            {"--max-seconds", &max_seconds_, "Of world time, if some have still not arrived"},
            {"--no-peer", &no_peer_, "Leave out DetourCrowd"}};
  }

  absl::StatusOr<Report> Run() override {
    const CrowdScenario scenario =
        bottleneck_ ? CrowdScenario::Bottlenecks(agents_) : CrowdScenario::CrossingFlows(agents_);
    Report report;
    OrreryCrowd ours(threads_);
    ORRERY_RETURN_IF_ERROR(ours.Start(scenario));
    Measure("", ours, scenario, report);
    if (no_peer_) return report;
    ORRERY_ASSIGN_OR_RETURN(const std::unique_ptr<CrowdEngine> peer,
                            MakeDetourCrowd(scenario, kCrowdSpeed));
    Measure("detour_", *peer, scenario, report);
    return report;
  }

 private:
  // An update's time counts only until the first tenth has arrived, because Orrery spends nothing
  // on agents that stand.
  void Measure(const std::string& prefix, CrowdEngine& engine, const CrowdScenario& scenario,
               Report& report) const {
    constexpr int kUpdatesInSample = 5;
    std::vector<double> arrivals(scenario.goals.size(), max_seconds_);
    int arrived = 0;
    int timed = 0;
    double overlaps = 0;
    double cpu_seconds = 0;
    std::chrono::duration<double> wall{};
    for (int updates = 0;
         arrived < agents_ && updates * CrowdEngine::kUpdateSeconds < max_seconds_;) {
      const double cpu_before = CpuSeconds();
      const auto before = std::chrono::steady_clock::now();
      for (int i = 0; i < kUpdatesInSample; ++i) engine.Update();
      updates += kUpdatesInSample;
      if (arrived * 10 < agents_) {
        wall += std::chrono::steady_clock::now() - before;
        cpu_seconds += CpuSeconds() - cpu_before;
        timed = updates;
      }
      const std::vector<glm::dvec3> positions = engine.Positions();
      overlaps += CountPairsWithin(positions, kOverlapDistance) * kUpdatesInSample *
                  CrowdEngine::kUpdateSeconds;
      for (size_t i = 0; i < positions.size(); ++i) {
        if (arrivals[i] < max_seconds_ ||
            glm::distance(positions[i], scenario.goals[i]) > kArrivalDistance)
          continue;
        arrivals[i] = updates * CrowdEngine::kUpdateSeconds;
        ++arrived;
      }
    }
    report.emplace_back(prefix + "update_ms", 1e3 * wall.count() / timed);
    report.emplace_back(prefix + "update_cpu_ms", 1e3 * cpu_seconds / timed);
    report.emplace_back(prefix + "overlap_seconds_per_agent", overlaps / agents_);
    report.emplace_back(prefix + "arrived_percent", 100.0 * arrived / agents_);
    report.emplace_back(prefix + "mean_arrival_seconds",
                        std::reduce(arrivals.begin(), arrivals.end()) / agents_);
    report.emplace_back(prefix + "last_arrival_seconds", std::ranges::max(arrivals));
  }

  int agents_ = 10'000;
  int threads_ = 1;
  bool bottleneck_ = false;
  bool no_peer_ = false;
  double max_seconds_ = 400;
};

const Registration<CrowdBenchmark> kCrowd("crowd",
                                          "Walk agents among each other, beside DetourCrowd");

}  // namespace
}  // namespace orrery::bench
