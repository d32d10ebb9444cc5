#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_cat.h>

#include <atomic>
#include <chrono>
#include <cmath>
#include <latch>
#include <numbers>
#include <thread>

#include "orrery/v1/session.pb.h"
#include "orrery/v1/world.pb.h"
#include "proto/fields/json.h"
#include "proto/rpc/caller.h"
#include "proto/rpc/methods.h"
#include "sim/base/random.h"
#include "tests/bench/benchmark.h"
#include "tests/e2e/harness/readings.h"

namespace orrery::bench {
namespace {

constexpr double kSquareMetresEach = 40;
constexpr int kWindow = 8;  // Updates that a client may leave unacknowledged.

absl::Status Do(const rpc::Caller& server, std::string_view method, const std::string& json) {
  const auto request = rpc::NewMessage(*rpc::MethodNamed(method).input_type());
  const auto response = rpc::NewMessage(*rpc::MethodNamed(method).output_type());
  ORRERY_RETURN_IF_ERROR(fields::FromJson(json, *request));
  return server.Unary(method, *request, *response);
}

// On a connection and a thread of its own, until the world is deleted. It does not decode moves.
void Watch(const std::string& address, const v1::SubscribeRequest& request, std::latch& synced,
           std::atomic<int64_t>& in_view) {
  const rpc::Caller server(rpc::OpenChannel(address));
  rpc::Answers updates = server.Watch<v1::SessionUpdate>("Subscribe", request);
  v1::AcknowledgeRequest receipt;
  receipt.set_world(request.world());
  bool arrived = false;
  while (const std::optional<v1::SessionUpdate> update = updates.Next()) {
    if (receipt.session().empty()) receipt.set_session(update->session());
    in_view += update->entered_size() - update->left_size();
    if (update->synced() && !std::exchange(arrived, true)) synced.count_down();
    if (update->sequence() < receipt.sequence() + kWindow / 2) continue;
    receipt.set_sequence(update->sequence());
    if (!server.Unary<v1::AcknowledgeResponse>("Acknowledge", receipt).ok()) break;
  }
  if (!arrived) synced.count_down();
}

// The upper bound of the histogram's bucket that holds the quantile.
double TickQuantileMs(const Readings& change, double quantile) {
  const std::string bucket = R"(orrery_tick_seconds_bucket{le=")";
  double bound = INFINITY;
  for (const auto& [series, ticks] : change) {
    if (series.starts_with(bucket) && ticks >= quantile * change.at("orrery_tick_seconds_count")) {
      bound = std::min(bound, std::stod(series.substr(bucket.size())));
    }
  }
  return bound * 1000;
}

class LoadBenchmark : public Benchmark {
 public:
  std::vector<Flag> Flags() override {
    return {{"--grpc", &grpc_, "A server that has no worlds and takes no tokens"},
            {"--http", &http_, "The same server's HTTP address"},
            {"--entities", &entities_, "Animated walkers, each on a path of its own"},
            {"--clients", &clients_, "Compact, acknowledging sessions"},
            {"--seen", &seen_, "About how many entities each sees"},
            {"--seconds", &seconds_, "How long to measure"}};
  }

  absl::StatusOr<Report> Run() override {
    const rpc::Caller server(rpc::OpenChannel(grpc_));
    ORRERY_ASSIGN_OR_RETURN(const Readings empty, Read());
    ORRERY_RETURN_IF_ERROR(Do(server, "CreateWorld", R"({"name": "load"})"));
    std::latch synced(clients_);
    std::vector<std::jthread> clients;
    const absl::Cleanup end = [&] {
      Do(server, "DeleteWorld", R"({"name": "load"})").IgnoreError();
    };

    ORRERY_RETURN_IF_ERROR(Populate(server));
    ORRERY_ASSIGN_OR_RETURN(Readings populated, Read());
    Random random(1);
    for (int i = 0; i < clients_; ++i) {
      clients.emplace_back(Watch, grpc_, Subscription(random), std::ref(synced),
                           std::ref(in_view_));
    }
    synced.wait();

    ORRERY_ASSIGN_OR_RETURN(const Readings before, Read());
    std::this_thread::sleep_for(std::chrono::seconds(seconds_));
    ORRERY_ASSIGN_OR_RETURN(Readings change, Read());
    if (change["orrery_sessions"] != clients_) {
      return Internal("CLIENTS_LOST", "only %g clients are subscribed", change["orrery_sessions"]);
    }
    for (const auto& [series, value] : before) change[series] -= value;
    const std::string memory = "process_resident_memory_bytes";
    return Summarize(change, populated[memory] - empty.at(memory));
  }

 private:
  double half_side() const { return std::sqrt(entities_ * kSquareMetresEach) / 2; }

  absl::StatusOr<Readings> Read() const {
    const HttpResponse page = Fetch(http_, {.target = "/metrics"});
    if (page.status != 200) return Unavailable("NO_METRICS", "%s/metrics: %s", http_, page.body);
    return ParseReadings(page.body);
  }

  absl::Status Populate(const rpc::Caller& server) const {
    return Do(server, "Apply",
              absl::StrFormat(R"({"world": "load", "commands": [{"scatter": {
        "entity": {"name": "walker", "model": "walker", "animation": {"clip": "walk"}},
        "count": %1$d, "randomPhase": true, "paths": {"speed": {"min": 1, "max": 2}},
        "box": {"min": {"x": -%2$g, "z": -%2$g}, "max": {"x": %2$g, "z": %2$g}}}}]})",
                              entities_, half_side()));
  }

  v1::SubscribeRequest Subscription(Random& random) const {
    const double radius = std::sqrt(seen_ * kSquareMetresEach / std::numbers::pi);
    const double reach = std::max(0.0, half_side() - radius);
    v1::SubscribeRequest request;
    request.set_world("load");
    request.set_encoding(v1::ENCODING_COMPACT);
    request.set_max_unacknowledged(kWindow);
    v1::Sphere& sphere = *request.mutable_view()->mutable_region()->mutable_sphere();
    sphere.set_radius(radius);
    sphere.mutable_center()->set_x(random.Between(-reach, reach));
    sphere.mutable_center()->set_z(random.Between(-reach, reach));
    return request;
  }

  Report Summarize(const Readings& change, double world_bytes) const {
    const double ticks = change.at("orrery_tick_seconds_count");
    const double skipped = change.at(R"(orrery_skipped_ticks_total{world="load"})");
    const auto phase_ms = [&](const char* phase) {
      return change.at(absl::StrCat("orrery_tick_phase_seconds_sum{phase=\"", phase, "\"}")) /
             ticks * 1000;
    };
    return {{"entities_per_client", static_cast<double>(in_view_) / clients_},
            {"mean_tick_ms", change.at("orrery_tick_seconds_sum") / ticks * 1000},
            {"motion_ms", phase_ms("motion")},
            {"publish_ms", phase_ms("publish")},
            {"p99_tick_at_most_ms", TickQuantileMs(change, 0.99)},
            {"skipped_percent", skipped / (ticks + skipped) * 100},
            {"updates_per_client_per_second",
             change.at("orrery_session_updates_total") / clients_ / seconds_},
            {"server_cores", change.at("process_cpu_seconds_total") / seconds_},
            {"memory_bytes_per_entity", world_bytes / entities_}};
  }

  std::string grpc_ = "127.0.0.1:50051";
  std::string http_ = "127.0.0.1:8080";
  int entities_ = 100'000;
  int clients_ = 200;
  int seen_ = 300;
  int seconds_ = 60;
  std::atomic<int64_t> in_view_ = 0;
};

const Registration<LoadBenchmark> kLoad("load", "Put a crowd and its clients on a running server");

}  // namespace
}  // namespace orrery::bench
