// What a history costs, from a request's message to its answer, on one thread and with no network.

#include <cmath>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "proto/wire/geometry/geometry.h"
#include "proto/wire/world/command.h"
#include "server/host/reads/collision.h"
#include "server/host/reads/past_pages.h"
#include "server/host/reads/past_reads.h"
#include "sim/base/error.h"
#include "sim/base/random.h"
#include "sim/collision/contacts.h"
#include "tests/bench/benchmark.h"
#include "tests/bench/walker_model.h"
#include "tests/bench/walkers.h"

namespace orrery::bench {
namespace {

constexpr int kTicksPerSample = 3;
constexpr int kSamplesPerSecond = 10;
constexpr int kReads = 1000;
constexpr int kSeeks = 20;

// A world of walkers on paths, and of entities that a simulator drives over hilly ground.
class DrivenWorld {
 public:
  DrivenWorld(double history_seconds, double half_side) : half_side_(half_side) {
    history_.SetSeconds(history_seconds);
  }

  const World& world() const { return world_; }
  History& history() { return history_; }

  absl::Status AddWalkers(int count) {
    return Add("walker", count, {{.min_speed = kSlowestWalker, .max_speed = kFastestWalker}});
  }

  absl::Status AddDriven(int count) {
    ORRERY_RETURN_IF_ERROR(Add("driven", count, std::nullopt));
    for (EntityId id = world_.last_id() - count + 1; id <= world_.last_id(); ++id) {
      const Entity& entity = world_.entity(world_.entities().SlotOf(id));
      driven_.push_back({id, entity.placement.transform.position, random_.Between(0, 7)});
    }
    return absl::OkStatus();
  }

  absl::Status Tick(int ticks) {
    for (; ticks > 0; --ticks) {
      world_.Advance();
      ORRERY_RETURN_IF_ERROR(contacts_.Update(world_));
    }
    return absl::OkStatus();
  }

  // Applies one sample of each driven entity, and ticks until the next. Returns the CPU seconds
  // that the server's part took.
  absl::StatusOr<double> Drive(bool rotations) {
    const std::string bytes = NextBatch(rotations);
    const double start = CpuSeconds();
    v1::ApplyRequest request;
    if (!request.ParseFromString(bytes)) return Internal("BAD_BATCH", "a batch cannot be read");
    ORRERY_ASSIGN_OR_RETURN(const auto commands, wire::FromProto(request.commands()));
    ORRERY_RETURN_IF_ERROR(Apply(commands));
    ORRERY_RETURN_IF_ERROR(Tick(kTicksPerSample));
    return CpuSeconds() - start;
  }

 private:
  struct Driven {
    EntityId id = 0;
    glm::dvec3 position{0};
    double heading = 0;
  };

  absl::Status Apply(std::span<const Command> commands) {
    return world_.Apply(commands, [](std::string_view) { return WalkerModel(); }).status();
  }

  absl::Status Add(const char* name, int count, const std::optional<Scatter::Wander>& wander) {
    const glm::dvec3 corner(half_side_, 0, half_side_);
    const Command scatter = Scatter{
        .entity = {.name = name, .model = "walker", .animation = {AnimationPatch{.clip = "walk"}}},
        .count = static_cast<uint32_t>(count),
        .seed = world_.last_id(),
        .area = Box{-corner, corner},
        .random_phase = true,
        .wander = wander};
    return Apply({&scatter, 1});
  }

  std::string NextBatch(bool rotations) {
    v1::ApplyRequest request;
    v1::SetTransforms& batch = *request.add_commands()->mutable_set_transforms();
    for (auto& [id, position, heading] : driven_) {
      heading += random_.Between(-0.2, 0.2);
      position += glm::dvec3(std::sin(heading), 0, std::cos(heading)) * 0.14;
      position.y = 0.2 * std::sin(position.x);
      batch.add_ids(id);
      for (const double number : {position.x, position.y, position.z}) batch.add_positions(number);
      if (!rotations) continue;
      const glm::quat turn(glm::dquat(glm::dvec3(position.y, heading, 0.05)));
      for (const float number : {turn.x, turn.y, turn.z, turn.w}) batch.add_rotations(number);
    }
    return request.SerializeAsString();
  }

  const double half_side_;
  Random random_{1};
  World world_{{.limits = {.max_entities = SIZE_MAX}, .markers = MarkerScope::kWatched}};
  Contacts contacts_;
  History history_{world_, {.max_bytes = SIZE_MAX}};
  std::vector<Driven> driven_;
};

// The CPU time that a world took without a history, and that another took with one.
struct DrivingSeconds {
  double PercentMore() const { return 100 * (kept / plain - 1); }

  double plain = 0;
  double kept = 0;
};

// The two worlds take turns, so that a noisy machine disturbs both alike.
absl::StatusOr<DrivingSeconds> Drive(DrivenWorld& plain, DrivenWorld& kept, int rounds,
                                     bool rotations) {
  DrivingSeconds seconds;
  for (int round = 0; round < rounds; ++round) {
    ORRERY_ASSIGN_OR_RETURN(const double without, plain.Drive(rotations));
    ORRERY_ASSIGN_OR_RETURN(const double with, kept.Drive(rotations));
    seconds.plain += without;
    seconds.kept += with;
  }
  return seconds;
}

// Each of these is a whole read, as WorldReads does it, up to the bytes of its answer.

absl::StatusOr<std::string> Answer(const History& history, const v1::RaycastRequest& request,
                                   const std::optional<Moment>& at) {
  std::optional<server::PastView> view;
  if (at) {
    ORRERY_RETURN_IF_ERROR(view.emplace(history, std::nullopt).Seek(*at));
    ORRERY_RETURN_IF_ERROR(server::IncludeFor(request, view->past()));
  }
  v1::RaycastResponse response;
  const Observer observer = view ? view->Observe() : Observer(history.world());
  ORRERY_ASSIGN_OR_RETURN(auto read, server::PrepareRaycast(observer, request, &response));
  if (at) server::ReportRevision(*at, &response);
  read.finish();
  return response.SerializeAsString();
}

absl::StatusOr<std::string> Answer(const History& history, const v1::QueryRequest& request,
                                   const std::optional<Moment>& at) {
  v1::QueryResponse response;
  if (!at) {
    ORRERY_ASSIGN_OR_RETURN(auto search, server::PageSearch::Of(history.world(), request));
    const Observer observer(history.world());
    search.TryWithoutScan(observer);
    search.Prepare(observer, &response).finish();
    return response.SerializeAsString();
  }
  const auto view = std::make_shared<server::PastView>(history, std::nullopt);
  ORRERY_RETURN_IF_ERROR(view->Seek(*at));
  ORRERY_ASSIGN_OR_RETURN(auto first, server::PageSearch::Of(view->world(), request));
  server::PastPageSearch search(view, std::move(first));
  for (bool complete = false; !complete;) {
    ORRERY_ASSIGN_OR_RETURN(complete, search.SearchSome());
  }
  search.search().Prepare(view->Observe(), &response).finish();
  server::ReportRevision(*at, &response);
  return response.SerializeAsString();
}

// Requests, with their answers when the moment was the present.
template <typename Request>
class TimedReads {
 public:
  explicit TimedReads(std::vector<Request> requests) : requests_(std::move(requests)) {}

  // These return the mean in seconds.
  absl::StatusOr<double> AskNow(const History& history) {
    moment_ = history.present();
    return Ask(history, std::nullopt, answers_);
  }
  absl::StatusOr<double> AskAgain(const History& history) const {
    std::vector<std::string> again;
    const absl::StatusOr<double> seconds = Ask(history, moment_, again);
    if (!seconds.ok()) return seconds.status();
    if (again == answers_) return *seconds;
    return Internal("WRONG_PAST", "a read of the past differs from what was read then");
  }

 private:
  absl::StatusOr<double> Ask(const History& history, const std::optional<Moment>& at,
                             std::vector<std::string>& answers) const {
    const double start = CpuSeconds();
    for (const Request& request : requests_) {
      ORRERY_ASSIGN_OR_RETURN(answers.emplace_back(), Answer(history, request, at));
    }
    return (CpuSeconds() - start) / static_cast<double>(requests_.size());
  }

  std::vector<Request> requests_;
  Moment moment_;
  std::vector<std::string> answers_;
};

class HistoryBenchmark : public Benchmark {
 public:
  std::vector<Flag> Flags() override {
    return {{"--walkers", &walkers_, "On paths"},
            {"--walker-seconds", &walker_seconds_, "That they walk, for their memory"},
            {"--driven", &driven_, "Entities that get a sample ten times a second"},
            {"--driven-seconds", &driven_seconds_, "That they are driven, for memory and CPU"},
            {"--seek-seconds", &seek_seconds_, "How far back a seek goes, among both kinds"}};
  }

  absl::StatusOr<Report> Run() override {
    ORRERY_RETURN_IF_ERROR(MeasureWalkers());
    ORRERY_RETURN_IF_ERROR(MeasureSamples("position", /*rotations=*/false));
    ORRERY_RETURN_IF_ERROR(MeasureSamples("rotation", /*rotations=*/true));
    ORRERY_RETURN_IF_ERROR(MeasureReads());
    return report_;
  }

 private:
  absl::Status MeasureWalkers() {
    WalkerModel();
    const double empty = ResidentBytes();
    DrivenWorld world(0, HalfSideFor(walkers_));
    ORRERY_RETURN_IF_ERROR(world.AddWalkers(walkers_));
    ORRERY_RETURN_IF_ERROR(world.Tick(30));
    const double without = ResidentBytes() - empty;
    world.history().SetSeconds(walker_seconds_);
    ORRERY_RETURN_IF_ERROR(world.Tick(30 * walker_seconds_));
    report_.emplace_back("walkers_memory_percent", 100 * ((ResidentBytes() - empty) / without - 1));
    report_.emplace_back("walkers_history_bytes", world.history().bytes());
    return absl::OkStatus();
  }

  absl::Status MeasureSamples(const std::string& kind, bool rotations) {
    DrivenWorld plain(0, HalfSideFor(driven_));
    DrivenWorld kept(0, HalfSideFor(driven_));
    for (DrivenWorld* world : {&plain, &kept}) {
      ORRERY_RETURN_IF_ERROR(world->AddDriven(driven_));
      ORRERY_RETURN_IF_ERROR(world->Drive(rotations).status());
    }
    const double before = ResidentBytes();
    kept.history().SetSeconds(driven_seconds_);
    const int rounds = kSamplesPerSecond * driven_seconds_;
    ORRERY_ASSIGN_OR_RETURN(const DrivingSeconds filling, Drive(plain, kept, rounds, rotations));
    const double samples = 1.0 * driven_ * rounds;
    const auto counted = static_cast<double>(kept.history().bytes());
    report_.emplace_back(kind + "_bytes_per_sample", (ResidentBytes() - before) / samples);
    report_.emplace_back(kind + "_counted_bytes", counted / samples);
    report_.emplace_back(kind + "_ns_without_history", 1e9 * filling.plain / samples);
    report_.emplace_back(kind + "_cpu_percent", filling.PercentMore());

    // A full history drops as much as it records, and needs no new pages from the kernel.
    ORRERY_ASSIGN_OR_RETURN(const DrivingSeconds full, Drive(plain, kept, rounds / 2, rotations));
    report_.emplace_back(kind + "_full_cpu_percent", full.PercentMore());
    return absl::OkStatus();
  }

  absl::Status MeasureReads() {
    DrivenWorld world(seek_seconds_ + 1, HalfSideFor(walkers_));
    ORRERY_RETURN_IF_ERROR(world.AddWalkers(walkers_));
    ORRERY_RETURN_IF_ERROR(world.AddDriven(driven_));
    const History& history = world.history();
    TimedReads seeks(Queries(kSeeks, ViewRadiusFor(300)));
    ORRERY_RETURN_IF_ERROR(seeks.AskNow(history).status());
    for (int round = 1; round < kSamplesPerSecond * seek_seconds_; ++round) {
      ORRERY_RETURN_IF_ERROR(world.Drive(/*rotations=*/false).status());
    }

    TimedReads rays(Rays());
    TimedReads queries(Queries(kReads, ViewRadiusFor(30)));
    ORRERY_ASSIGN_OR_RETURN(const double present_ray, rays.AskNow(history));
    ORRERY_ASSIGN_OR_RETURN(const double present_query, queries.AskNow(history));
    ORRERY_RETURN_IF_ERROR(world.Drive(/*rotations=*/false).status());
    ORRERY_ASSIGN_OR_RETURN(const double past_ray, rays.AskAgain(history));
    ORRERY_ASSIGN_OR_RETURN(const double past_query, queries.AskAgain(history));
    ORRERY_ASSIGN_OR_RETURN(const double seek, seeks.AskAgain(history));
    report_.insert(report_.end(), {{"present_ray_us", 1e6 * present_ray},
                                   {"past_ray_us", 1e6 * past_ray},
                                   {"present_query_us", 1e6 * present_query},
                                   {"past_query_us", 1e6 * past_query},
                                   {"seek_ms", 1e3 * seek}});
    return absl::OkStatus();
  }

  glm::dvec3 AnyPlace() {
    const double half_side = HalfSideFor(walkers_);
    return {random_.Between(-half_side, half_side), 1, random_.Between(-half_side, half_side)};
  }

  // Level shots of 100 m.
  std::vector<v1::RaycastRequest> Rays() {
    std::vector<v1::RaycastRequest> rays(kReads);
    for (v1::RaycastRequest& ray : rays) {
      const double heading = random_.Between(0, 7);
      wire::ToProto(AnyPlace(), ray.mutable_origin());
      wire::ToProto(glm::dvec3(std::sin(heading), 0, std::cos(heading)), ray.mutable_direction());
      ray.set_max_distance(100);
    }
    return rays;
  }

  std::vector<v1::QueryRequest> Queries(int count, double radius) {
    std::vector<v1::QueryRequest> queries(count);
    for (v1::QueryRequest& query : queries) {
      v1::Sphere& sphere = *query.mutable_region()->mutable_sphere();
      wire::ToProto(AnyPlace(), sphere.mutable_center());
      sphere.set_radius(radius);
    }
    return queries;
  }

  int walkers_ = 100'000;
  int walker_seconds_ = 3600;
  int driven_ = 10'000;
  int driven_seconds_ = 120;
  int seek_seconds_ = 600;
  Random random_{2};
  Report report_;
};

const Registration<HistoryBenchmark> kHistory("history",
                                              "Keep a world's history, and read its past");

}  // namespace
}  // namespace orrery::bench
