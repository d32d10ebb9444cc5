#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_cat.h>

#include <chrono>
#include <thread>

#include "orrery/v1/world.pb.h"
#include "proto/fields/json.h"
#include "proto/rpc/caller.h"
#include "proto/rpc/methods.h"
#include "tests/bench/audience.h"
#include "tests/bench/benchmark.h"
#include "tests/bench/served_world.h"
#include "tests/bench/walkers.h"
#include "tests/e2e/harness/readings.h"

namespace orrery::bench {
namespace {

// For the world's log of events to fill, and later for the views' margins.
constexpr std::chrono::seconds kSettling(3);

absl::Status Do(const rpc::Caller& server, std::string_view method, const std::string& json) {
  const auto request = rpc::NewMessage(*rpc::MethodNamed(method).input_type());
  const auto response = rpc::NewMessage(*rpc::MethodNamed(method).output_type());
  ORRERY_RETURN_IF_ERROR(fields::FromJson(json, *request));
  return server.Unary(method, *request, *response);
}

class LoadBenchmark : public Benchmark {
 public:
  std::vector<Flag> Flags() override {
    return {
        {"--grpc", &grpc_, "A server that has no worlds and takes no tokens"},
        {"--http", &http_, "The same server's HTTP address"},
        {"--entities", &entities_, "Animated walkers, each on a path of its own"},
        {"--clients", &clients_, "Acknowledging sessions, whose views move"},
        {"--predicted", &predicted_, "Use the predicted encoding and quiet ticks, not compact"},
        {"--all-markers", &all_markers_, "Make the world with MARKERS_ALL, not MARKERS_WATCHED"},
        {"--agents", &agents_, "The walkers are agents with locomotion, which wander among walls"},
        {"--unwatched", &unwatched_, "Have no clients, and measure only the server's CPU"},
        {"--seen", &seen_, "About how many entities each sees"},
        {"--window", &window_, "Each one's maxUnacknowledged; it acknowledges at half of it"},
        {"--seconds", &seconds_, "How long to measure"}};
  }

  absl::StatusOr<Report> Run() override {
    const rpc::Caller server(rpc::OpenChannel(grpc_));
    ORRERY_ASSIGN_OR_RETURN(const Readings empty, Read());
    ORRERY_RETURN_IF_ERROR(Do(server, "CreateWorld",
                              all_markers_ ? R"({"name": "load"})"
                                           : R"({"name": "load", "markers": "MARKERS_WATCHED"})"));
    const absl::Cleanup end = [&] {
      Do(server, "DeleteWorld", R"({"name": "load"})").IgnoreError();
    };
    ORRERY_RETURN_IF_ERROR(Populate(server));
    if (agents_) {  // A step waits for the tiles and the first routes.
      ORRERY_RETURN_IF_ERROR(Do(server, "SetClock", R"({"world": "load", "paused": true})"));
      ORRERY_RETURN_IF_ERROR(Do(server, "Step", R"({"world": "load"})"));
      ORRERY_RETURN_IF_ERROR(Do(server, "SetClock", R"({"world": "load", "paused": false})"));
    }
    std::this_thread::sleep_for(kSettling);
    ORRERY_ASSIGN_OR_RETURN(const Readings populated, Read());
    if (unwatched_) return MeasureUnwatched(populated);

    const std::vector<v1::SubscribeRequest> requests = Subscriptions();
    Audience audience(grpc_, requests);
    ORRERY_RETURN_IF_ERROR(audience.AwaitRevision(1));
    std::this_thread::sleep_for(kSettling);
    ORRERY_ASSIGN_OR_RETURN(Report report, Measure(audience));
    ORRERY_ASSIGN_OR_RETURN(const Readings watched, Read());
    report.emplace_back("memory_bytes_per_entity",
                        (populated.at(kResidentBytes) - empty.at(kResidentBytes)) / entities_);
    report.emplace_back("memory_bytes_per_entity_with_clients",
                        (watched.at(kResidentBytes) - empty.at(kResidentBytes)) / entities_);
    report.emplace_back("markers_watched", all_markers_ ? 0 : 1);
    report.emplace_back("memory_bytes_per_client",
                        (watched.at(kResidentBytes) - populated.at(kResidentBytes)) / clients_);

    v1::SetClockRequest pause;
    pause.set_world("load");
    pause.set_paused(true);
    ORRERY_ASSIGN_OR_RETURN(const auto paused, server.Unary<v1::World>("SetClock", pause));
    ORRERY_RETURN_IF_ERROR(audience.AwaitRevision(paused.revision()));
    ORRERY_RETURN_IF_ERROR(CheckView(server, requests.front(), "camera-0", audience));
    return report;
  }

 private:
  absl::StatusOr<Readings> Read() const {
    const HttpResponse page = Fetch(http_, {.target = "/metrics"});
    if (page.status != 200) return Unavailable("NO_METRICS", "%s/metrics: %s", http_, page.body);
    return ParseReadings(page.body);
  }

  absl::Status Populate(const rpc::Caller& server) const {
    if (agents_) ORRERY_RETURN_IF_ERROR(Do(server, "Apply", LevelFor("load", entities_)));
    const std::string animation =
        agents_ ? R"({"locomotion": {"clips": ["idle", "walk", "run"]}})" : R"({"clip": "walk"})";
    return Do(server, "Apply",
              absl::StrFormat(R"({"world": "load", "commands": [{"scatter": {
        "entity": {"name": "walker", "model": "walker", "animation": %8$s}, "onGround": %9$s,
        "count": %1$d, "randomPhase": true, "paths": {"speed": {"min": %3$g, "max": %4$g}},
        "box": {"min": {"x": -%2$g, "z": -%2$g}, "max": {"x": %2$g, "z": %2$g}}}},
      {"scatter": {"entity": {"name": "camera"}, "count": %5$d, "seed": 1,
        "paths": {"radius": %7$g, "speed": {"min": %3$g, "max": %4$g}},
        "box": {"min": {"x": -%6$g, "z": -%6$g}, "max": {"x": %6$g, "z": %6$g}}}}]})",
                              entities_, HalfSideFor(entities_), kSlowestWalker, kFastestWalker,
                              clients_, CameraHalfSideFor(entities_, seen_), kCameraLoopRadius,
                              animation, agents_ ? "true" : "false"));
  }

  std::vector<v1::SubscribeRequest> Subscriptions() const {
    std::vector<v1::SubscribeRequest> requests(clients_);
    for (int index = 0; v1::SubscribeRequest& request : requests) {
      request.set_world("load");
      request.set_encoding(predicted_ ? v1::ENCODING_PREDICTED : v1::ENCODING_COMPACT);
      if (predicted_) request.add_features(v1::FEATURE_QUIET_TICKS);
      request.add_features(v1::FEATURE_PARTIAL_CHANGES);
      request.set_max_unacknowledged(window_);
      v1::View& view = *request.mutable_view();
      view.set_follow(absl::StrCat("camera-", index++));
      view.mutable_region()->mutable_sphere()->set_radius(ViewRadiusFor(seen_));
    }
    return requests;
  }

  absl::StatusOr<Report> MeasureUnwatched(const Readings& before) const {
    std::this_thread::sleep_for(std::chrono::seconds(seconds_));
    ORRERY_ASSIGN_OR_RETURN(const Readings after, Read());
    const Readings growth = Growth(before, after);
    return Report{{"server_cores", growth.at("process_cpu_seconds_total") / seconds_},
                  {"skipped_percent", SkippedPercent(growth, "load")}};
  }

  absl::StatusOr<Report> Measure(const Audience& audience) const {
    ORRERY_ASSIGN_OR_RETURN(const Readings before, Read());
    const double own_cpu_before = CpuSeconds();
    const int64_t events_before = audience.events();
    double in_view = 0;
    for (int second = 0; second < seconds_; ++second) {
      std::this_thread::sleep_for(std::chrono::seconds(1));
      in_view += static_cast<double>(audience.in_view()) / seconds_;
    }
    ORRERY_ASSIGN_OR_RETURN(const Readings after, Read());
    const Readings growth = Growth(before, after);

    const auto each_second = [&](double total) { return total / clients_ / seconds_; };
    Report report = TickFigures(growth, "load");
    report.insert(
        report.end(),
        {{"entities_per_client", in_view / clients_},
         {"updates_per_client_per_second", each_second(growth.at("orrery_session_updates_total"))},
         {"events_per_client_per_second",
          each_second(static_cast<double>(audience.events() - events_before))},
         {"server_cores", growth.at("process_cpu_seconds_total") / seconds_},
         {"client_cores", (CpuSeconds() - own_cpu_before) / seconds_}});
    return report;
  }

  std::string grpc_ = "127.0.0.1:50051";
  std::string http_ = "127.0.0.1:8080";
  bool predicted_ = false;
  bool all_markers_ = false;
  bool agents_ = false;
  bool unwatched_ = false;
  int entities_ = 1'000'000;
  int clients_ = 200;
  int seen_ = 300;
  int window_ = 30;  // As in the SDKs.
  int seconds_ = 60;
};

const Registration<LoadBenchmark> kLoad("load", "Put a crowd and its clients on a running server");

}  // namespace
}  // namespace orrery::bench
