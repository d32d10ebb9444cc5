#include <absl/strings/str_cat.h>

#include <memory>

#include "sim/base/error.h"
#include "sim/collision/contacts.h"
#include "tests/bench/benchmark.h"
#include "tests/bench/walker_model.h"
#include "tests/bench/walkers.h"
#include "tests/replication/brute_force.h"
#include "tests/replication/loopback.h"

namespace orrery::bench {
namespace {

constexpr int kSeenByEach = 300;
constexpr int kSettlingTicks = 60;
constexpr int kGrowth = 10;

// A world and its clients, ticked as the server ticks them, but on one thread and with no network.
class BenchWorld {
 public:
  explicit BenchWorld(int walkers)
      : walkers_(walkers),
        world_({.limits = {.max_entities = SIZE_MAX}, .markers = MarkerScope::kWatched}) {}

  absl::Status AddWalkers() {
    const glm::dvec3 corner(HalfSideFor(walkers_), 0, HalfSideFor(walkers_));
    return Add({.entity = {.name = "walker",
                           .model = "walker",
                           .animation = {AnimationPatch{.clip = "walk"}}},
                .count = static_cast<uint32_t>(walkers_),
                .area = Box{-corner, corner},
                .random_phase = true,
                .wander = {{.min_speed = kSlowestWalker, .max_speed = kFastestWalker}}});
  }

  // They idle beyond the walkers' ground and every view, so any time they cost is the world's.
  absl::Status AddResting(int count) {
    const glm::dvec3 corner(HalfSideFor(count), 0, HalfSideFor(count));
    const glm::dvec3 middle(HalfSideFor(walkers_) + HalfSideFor(count) + 100, 0, 0);
    return Add({.entity = {.name = "resting",
                           .model = "walker",
                           .animation = {AnimationPatch{.clip = "idle"}}},
                .count = static_cast<uint32_t>(count),
                .area = Box{middle - corner, middle + corner}});
  }

  absl::Status AddClients(int count, const server::ReplicationOptions& options) {
    const glm::dvec3 corner = glm::dvec3(1, 0, 1) * CameraHalfSideFor(walkers_, kSeenByEach);
    const std::string name = absl::StrCat("camera", clients_.size());
    ORRERY_RETURN_IF_ERROR(Add({.entity = {.name = name},
                                .count = static_cast<uint32_t>(count),
                                .seed = 1 + clients_.size(),
                                .area = Box{-corner, corner},
                                .wander = {{.radius = kCameraLoopRadius,
                                            .min_speed = kSlowestWalker,
                                            .max_speed = kFastestWalker}}}));
    const auto rig = [](const std::string&, const std::string&) {
      return std::shared_ptr<const Rig>(WalkerModel(), &WalkerModel()->rig());
    };
    for (int i = 0; i < count; ++i) {
      const View view{.region = Sphere{.radius = ViewRadiusFor(kSeenByEach)},
                      .follow = absl::StrCat(name, "-", i)};
      clients_.push_back(std::make_unique<Loopback>(view, options, client::Mirror({}, rig)));
      sessions_.push_back(&clients_.back()->session);
    }
    return absl::OkStatus();
  }

  // The median, once what was added has settled.
  absl::StatusOr<double> TickMs(int ticks) {
    std::vector<double> times;
    for (int tick = -kSettlingTicks; tick < ticks; ++tick) {
      const double start = CpuSeconds();
      world_.Advance();
      ORRERY_RETURN_IF_ERROR(contacts_.Update(world_));
      server::Session::Publish({.world = world_, .pace = 1, .wall_seconds = world_.time()}, cache_,
                               sessions_);
      if (tick >= 0) times.push_back(1000 * (CpuSeconds() - start));
      if (!clients_.empty()) ORRERY_RETURN_IF_ERROR(clients_.front()->Read());
      for (const auto& client : clients_) client->pipe->messages.clear();
    }
    std::ranges::sort(times);
    return times[times.size() / 2];
  }

  // The world against its entities' parameters, and the client that reads against brute force.
  absl::Status Check() {
    ORRERY_RETURN_IF_ERROR(world_.Validate());
    if (clients_.empty()) return absl::OkStatus();
    return CheckAgainstBruteForce(world_, *clients_.front(), /*running=*/true);
  }

 private:
  absl::Status Add(const Scatter& scatter) {
    const Command command = scatter;
    const auto find = [](std::string_view) -> absl::StatusOr<ModelRef> { return WalkerModel(); };
    return world_.Apply({&command, 1}, find).status();
  }

  int walkers_;
  World world_;
  Contacts contacts_;
  server::SharedUpdateCache cache_;
  std::vector<std::unique_ptr<Loopback>> clients_;
  std::vector<server::Session*> sessions_;
};

class ScaleBenchmark final : public Benchmark {
 public:
  std::vector<Flag> Flags() override {
    return {
        {"--entities", &entities_, "How many walk in the small world; the large has ten times"},
        {"--clients", &clients_, "How many watch; then ten times as many watch the large world"},
        {"--predicted", &predicted_, "Use the predicted encoding and quiet ticks, not compact"},
        {"--ticks", &ticks_, "How many ticks to measure in each case"}};
  }

  absl::StatusOr<Report> Run() override {
    WalkerModel();
    ORRERY_RETURN_IF_ERROR(MeasureCrowd("small", entities_, false));
    ORRERY_RETURN_IF_ERROR(MeasureCrowd("large", kGrowth * entities_, true));
    ORRERY_RETURN_IF_ERROR(MeasureRest());
    report_.insert(
        report_.end(),
        {{"tick_ms_growth", Figure("large", "tick_ms") / Figure("small", "tick_ms")},
         {"world_mb_growth", Figure("large", "world_mb") / Figure("small", "world_mb")},
         {"clients_ms_growth", Figure("large", "tenfold_tick_ms") / Figure("large", "tick_ms")}});
    return report_;
  }

 private:
  server::ReplicationOptions Options() const {
    return {.encoding = predicted_ ? v1::ENCODING_PREDICTED : v1::ENCODING_COMPACT,
            .partial_changes = true,
            .quiet_ticks = predicted_};
  }

  // First the world alone, then with its clients, and then perhaps with ten times as many.
  absl::Status MeasureCrowd(const std::string& size, int entities, bool tenfold) {
    const double empty_bytes = ResidentBytes();
    BenchWorld world(entities);
    ORRERY_RETURN_IF_ERROR(world.AddWalkers());
    ORRERY_ASSIGN_OR_RETURN(const double world_ms, world.TickMs(ticks_));
    const double world_bytes = ResidentBytes() - empty_bytes;
    ORRERY_RETURN_IF_ERROR(world.AddClients(clients_, Options()));
    ORRERY_ASSIGN_OR_RETURN(const double tick_ms, world.TickMs(ticks_));
    const double clients_bytes = ResidentBytes() - empty_bytes - world_bytes;
    report_.insert(report_.end(), {{size + "_world_ms", world_ms},
                                   {size + "_tick_ms", tick_ms},
                                   {size + "_world_mb", world_bytes / 1e6},
                                   {size + "_clients_mb", clients_bytes / 1e6},
                                   {size + "_bytes_per_entity", world_bytes / entities}});
    if (tenfold) {
      ORRERY_RETURN_IF_ERROR(world.AddClients((kGrowth - 1) * clients_, Options()));
      ORRERY_ASSIGN_OR_RETURN(const double tenfold_ms, world.TickMs(ticks_));
      report_.emplace_back(size + "_tenfold_tick_ms", tenfold_ms);
    }
    return world.Check();
  }

  // The large number at rest: alone, and then beside the small crowd and its clients.
  absl::Status MeasureRest() {
    const double empty_bytes = ResidentBytes();
    BenchWorld world(entities_);
    ORRERY_RETURN_IF_ERROR(world.AddResting(kGrowth * entities_));
    ORRERY_ASSIGN_OR_RETURN(const double alone_ms, world.TickMs(ticks_));
    const double bytes = ResidentBytes() - empty_bytes;
    ORRERY_RETURN_IF_ERROR(world.AddWalkers());
    ORRERY_RETURN_IF_ERROR(world.AddClients(clients_, Options()));
    ORRERY_ASSIGN_OR_RETURN(const double beside_ms, world.TickMs(ticks_));
    report_.insert(report_.end(), {{"resting_tick_ms", alone_ms},
                                   {"resting_bytes_per_entity", bytes / (kGrowth * entities_)},
                                   {"small_beside_resting_tick_ms", beside_ms}});
    return world.Check();
  }

  double Figure(const char* size, const char* name) const {
    const std::string wanted = absl::StrCat(size, "_", name);
    return std::ranges::find(report_, wanted, &Report::value_type::first)->second;
  }

  int entities_ = 100'000;
  int clients_ = 200;
  int ticks_ = 180;
  bool predicted_ = false;
  Report report_;
};

const Registration<ScaleBenchmark> kScale("scale", "Tick ten times the entities, then the clients");

}  // namespace
}  // namespace orrery::bench
