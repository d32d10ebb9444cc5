#include "sim/spatial/octree.h"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <optional>

#include "sim/base/error.h"
#include "sim/base/random.h"
#include "sim/base/workers.h"
#include "tests/bench/benchmark.h"
#include "tests/bench/kdtree.h"
#include "tests/bench/rtree.h"

namespace orrery::bench {
namespace {

constexpr double kRadius = 1;
constexpr double kSpacing = 3;    // Between neighbours, on average.
constexpr double kStride = 0.15;  // The most that an entity moves along an axis in a tick.
constexpr double kFoundByAQuery = 300;

// Processor time over the ticks.
class Stopwatch {
 public:
  template <typename Work>
  void Time(Work work) {
    const double start = CpuSeconds();
    work();
    seconds_.push_back(CpuSeconds() - start);
  }

  double MedianMilliseconds() {
    std::ranges::sort(seconds_);
    return 1e3 * seconds_[seconds_.size() / 2];
  }

 private:
  std::vector<double> seconds_;
};

// What one kind of tree takes to follow the entities, and to answer.
struct TreeTimes {
  void AddTo(Report& report, const std::string& prefix) {
    const double move_ms = moving.MedianMilliseconds();
    const double query_ms = asking.MedianMilliseconds();
    report.emplace_back(prefix + "ms_per_tick", move_ms + query_ms);
    report.emplace_back(prefix + "move_ms", move_ms);
    report.emplace_back(prefix + "query_ms", query_ms);
  }

  Stopwatch moving;
  Stopwatch asking;
};

class OctreeBenchmark : public Benchmark {
 public:
  std::vector<Flag> Flags() override {
    return {{"--entities", &entities_, "How many, all moving"},
            {"--queries", &queries_, "Spheres to ask about in each tick"},
            {"--ticks", &ticks_, "How often to move and ask"},
            {"--leaf-size", &options_.leaf_size, "The octree's"},
            {"--volume", &volume_, "Fill a cube instead of a plain"}};
  }

  absl::StatusOr<Report> Run() override {
    Populate();
    Octree octree(options_);
    std::vector<uint32_t> slots(entities_);
    std::iota(slots.begin(), slots.end(), 0);
    for (const uint32_t slot : slots) octree.Insert(slot, spheres_[slot]);

    TreeTimes ours;
    TreeTimes rtree;
    TreeTimes kdtree;
    size_t found = 0;
    for (int tick = 0; tick < ticks_; ++tick) {
      for (const uint32_t slot : slots) spheres_[slot].center += strides_[slot];
      ours.moving.Time([&] { octree.Move(slots, spheres_, Workers::Serial()); });
      ours.asking.Time([&] { found = AskAll(octree, 0); });
      ORRERY_RETURN_IF_ERROR(CheckAgainstBruteForce("the octree", octree, 0, tick));
      ORRERY_RETURN_IF_ERROR(RunPeer<RTree>("the R-tree", tick, rtree));
      ORRERY_RETURN_IF_ERROR(RunPeer<KdTree>("the k-d tree", tick, kdtree));
    }

    Report report{{"entities", entities_},
                  {"found_per_query", static_cast<double>(found) / queries_}};
    ours.AddTo(report, "");
    rtree.AddTo(report, "rtree_");
    kdtree.AddTo(report, "kdtree_");
    return report;
  }

 private:
  void Populate() {
    constexpr double kPi = std::numbers::pi;
    const double side = kSpacing * (volume_ ? std::cbrt(entities_) : std::sqrt(entities_));
    query_radius_ = kSpacing * (volume_ ? std::cbrt(kFoundByAQuery * 0.75 / kPi)
                                        : std::sqrt(kFoundByAQuery / kPi)) -
                    kRadius;
    Random random(1);
    const auto anywhere = [&](double reach) {
      return glm::dvec3{random.Between(-reach, reach), volume_ ? random.Between(-reach, reach) : 0,
                        random.Between(-reach, reach)};
    };
    for (int i = 0; i < entities_; ++i) {
      spheres_.push_back({anywhere(side / 2), kRadius});
      strides_.push_back(anywhere(kStride));
    }
  }

  // Each query follows an entity, as a client's view does.
  Sphere RegionOf(int query, double margin) const {
    return {spheres_[query % entities_].center, query_radius_ + margin};
  }

  template <typename Tree>
  size_t AskAll(const Tree& tree, double margin) {
    size_t total = 0;
    for (int query = 0; query < queries_; ++query) {
      found_.clear();
      tree.Query(RegionOf(query, margin), found_);
      total += found_.size();
    }
    return total;
  }

  // A peer holds centres alone, so its regions are wider by an entity's radius.
  template <typename Tree>
  absl::Status RunPeer(std::string_view name, int tick, TreeTimes& times) {
    std::optional<Tree> tree;
    times.moving.Time([&] { tree.emplace(spheres_); });
    times.asking.Time([&] { AskAll(*tree, kRadius); });
    return CheckAgainstBruteForce(name, *tree, kRadius, tick);
  }

  // Another of the queries in each tick.
  template <typename Tree>
  absl::Status CheckAgainstBruteForce(std::string_view name, const Tree& tree, double margin,
                                      int tick) const {
    const int query = tick % queries_;
    std::vector<uint32_t> expected;
    for (uint32_t slot = 0; slot < spheres_.size(); ++slot) {
      if (Touches(RegionOf(query, 0), spheres_[slot])) expected.push_back(slot);
    }
    std::vector<uint32_t> found;
    tree.Query(RegionOf(query, margin), found);
    std::ranges::sort(found);
    if (found == expected) return absl::OkStatus();
    return Internal("WRONG_QUERY", "brute force finds %d, and %s %d", expected.size(), name,
                    found.size());
  }

  int entities_ = 100'000;
  int queries_ = 1000;
  int ticks_ = 60;
  bool volume_ = false;
  OctreeOptions options_;

  double query_radius_ = 0;
  std::vector<Sphere> spheres_;
  std::vector<glm::dvec3> strides_;
  std::vector<uint32_t> found_;
};

const Registration<OctreeBenchmark> kOctree(
    "octree", "Move many entities and query them on one thread, beside an R-tree and a k-d tree");

}  // namespace
}  // namespace orrery::bench
