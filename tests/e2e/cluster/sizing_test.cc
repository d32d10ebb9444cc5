// Not tests, but the measurements of docs/cluster.md, which ./dev bench-cluster prints.

#include <list>
#include <thread>

#include "client/cpp/replica/replica.h"
#include "tests/e2e/cluster/cluster_fixture.h"

namespace orrery {
namespace {

constexpr const char* kCpuSeconds = "process_cpu_seconds_total";

// NOLINTNEXTLINE(readability-identifier-naming): the prefix keeps it out of ./dev test.
class DISABLED_Sizing : public ClusterTest {
 protected:
  struct Cost {
    double seconds = 0;
    std::array<double, 2> pod_cpu{};
    double database_cpu = 0;
  };

  // Pod 0 gets all that `furnish` makes, and pod 1 nothing until a lease has passed twice.
  void StartTwo(absl::FunctionRef<void(const TestServer&)> furnish) {
    Start(0);
    furnish(*pods_[0]);
    Start(1);
  }

  static void AddCrowd(const TestServer& pod, int count) {
    ASSERT_OK(Create(pod, "w", ""));
    ASSERT_OK(Apply(pod, "w",
                    absl::StrFormat(R"({"scatter": {"count": %d, "randomPhase": true,
        "entity": {"name": "walker", "model": "walker", "animation": "walk"},
        "disc": {"radius": %f}, "paths": {"radius": 6, "speed": 1.3}}})",
                                    count, 2 * std::sqrt(count))));
  }

  Cost CostOf(absl::FunctionRef<void()> work) const {
    const auto total = [&] {
      const std::chrono::duration<double> now = std::chrono::steady_clock::now().time_since_epoch();
      return Cost{
          now.count(),
          {ReadMetrics(*pods_[0])[kCpuSeconds], pods_[1] ? ReadMetrics(*pods_[1])[kCpuSeconds] : 0},
          postgres_.CpuSeconds()};
    };
    const Cost before = total();
    work();
    const Cost after = total();
    return {after.seconds - before.seconds,
            {after.pod_cpu[0] - before.pod_cpu[0], after.pod_cpu[1] - before.pod_cpu[1]},
            after.database_cpu - before.database_cpu};
  }

  // Until pod 1 serves all the worlds of pod 0, which gets `signal`.
  double SecondsToMove(int signal) {
    const int worlds = WorldsOn(0) + WorldsOn(1);
    const auto start = std::chrono::steady_clock::now();
    pods_[0]->process().Signal(signal);
    EXPECT_TRUE(Eventually([&] { return WorldsOn(1) == worlds; }));
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    pods_[0]->Stop();
    // Back to where it began.
    Start(0);
    pods_[1].reset();
    EXPECT_TRUE(Eventually([&] { return WorldsOn(0) == worlds; }));
    Start(1);
    return took.count();
  }

  void PrintMoves(const char* what) {
    const double handed_over = SecondsToMove(SIGTERM);
    absl::PrintF("| Moving %s | %.2f s after SIGTERM, %.1f s after `kill -9` |\n", what,
                 handed_over, SecondsToMove(SIGKILL));
  }
};

TEST_F(DISABLED_Sizing, Batches) {
  StartTwo([](const TestServer& pod) { AddCrowd(pod, 1); });
  const auto batch = FromJson<v1::ApplyRequest>(R"({"world": "w", "commands": [
      {"setTransform": {"entity": "walker-0", "transform": {"position": [1, 2, 3]}}}]})");
  constexpr int kBatches = 3200;
  const auto send = [&](int pod, int callers) {
    return CostOf([&] {
      std::vector<std::jthread> threads(callers);
      for (std::jthread& thread : threads) {
        thread = std::jthread([&] {
          for (int i = 0; i < kBatches / callers; ++i) {
            ASSERT_OK(pods_[pod]->caller().Unary<v1::ApplyResponse>("Apply", batch));
          }
        });
      }
    });
  };
  constexpr double kToMs = 1000.0 / kBatches;
  const Cost direct = send(0, 1);
  absl::PrintF(
      "| A durable `Apply` of one command, one at a time | %.2f ms; CPU %.2f ms on the "
      "owner and %.2f ms in PostgreSQL |\n",
      direct.seconds * kToMs, direct.pod_cpu[0] * kToMs, direct.database_cpu * kToMs);
  const Cost forwarded = send(1, 1);
  absl::PrintF("| The same through another server | %.2f ms; CPU %.2f ms there |\n",
               forwarded.seconds * kToMs, forwarded.pod_cpu[1] * kToMs);
  const Cost shared = send(0, 32);
  absl::PrintF(
      "| The same at the owner, 32 at a time | %.0f a second; CPU %.2f ms on the owner "
      "and %.2f ms in PostgreSQL |\n",
      kBatches / shared.seconds, shared.pod_cpu[0] * kToMs, shared.database_cpu * kToMs);
}

TEST_F(DISABLED_Sizing, Sessions) {
  StartTwo([](const TestServer& pod) { AddCrowd(pod, 300); });
  constexpr int kSessions = 50;
  const auto request = FromJson<v1::SubscribeRequest>(
      R"({"world": "w", "encoding": "compact", "view": {"region": {"sphere": {"radius": 99}}}})");
  for (int pod = 0; pod < 2; ++pod) {
    std::list<client::Replica> replicas;
    for (int i = 0; i < kSessions; ++i) {
      ASSERT_OK(replicas.emplace_back(pods_[pod]->caller(), request).WaitUntilSynced());
    }
    const Cost cost = CostOf([] { std::this_thread::sleep_for(std::chrono::seconds(10)); });
    absl::PrintF("| %s | %.4f cores on that server |\n",
                 pod == 0 ? "A compact session of 300 walkers at 30 Hz" : "Forwarding one",
                 cost.pod_cpu[pod] / cost.seconds / kSessions);
  }
}

TEST_F(DISABLED_Sizing, ManyWorlds) {
  constexpr int kWorlds = 1000;
  constexpr const char* kMemory = "process_resident_memory_bytes";
  StartTwo([&](const TestServer& pod) {
    const double empty = ReadMetrics(pod)[kMemory];
    for (int i = 0; i < kWorlds; ++i) ASSERT_OK(Create(pod, std::to_string(i), ""));
    const Cost cost = CostOf([] { std::this_thread::sleep_for(std::chrono::seconds(10)); });
    absl::PrintF(
        "| 1,000 empty worlds at 30 Hz | %.2f cores and %.0f MB on the server, %.2f cores "
        "in PostgreSQL |\n",
        cost.pod_cpu[0] / cost.seconds, (ReadMetrics(pod)[kMemory] - empty) / 1e6,
        cost.database_cpu / cost.seconds);
  });
  PrintMoves("them");
}

TEST_F(DISABLED_Sizing, LargeWorld) {
  StartTwo([](const TestServer& pod) { AddCrowd(pod, 100'000); });
  absl::PrintF("| A world of 100,000 walkers | %s MB in the database |\n",
               postgres_.Ask("SELECT sum(length(bytes)) / 1000000 FROM orrery.log"));
  PrintMoves("it");
}

}  // namespace
}  // namespace orrery
