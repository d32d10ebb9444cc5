// Workers that die, stall, stop, come and go.

#include <atomic>
#include <csignal>
#include <mutex>
#include <thread>

#include "server/host/pictures/queue/render_workers.h"
#include "server/workers/worker_pool.h"
#include "tests/e2e/workers/sample_server.h"

namespace orrery {
namespace {

using testing::HasSubstr;

template <typename Condition>
bool Eventually(Condition condition) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(kPatienceSeconds);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > end) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

// Callers that ask for stills and contact sheets without a pause. Every picture has to be right.
class PictureLoad {
 public:
  explicit PictureLoad(const SampleServer& server) {
    for (const int frames : {1, 1, 6, 6}) {
      const std::string fields =
          absl::StrFormat(R"("width": 32, "quality": "fast", "frames": %d)", frames);
      callers_.emplace_back([this, &server, fields, right = server.Snapshot(fields).value().data()](
                                const std::stop_token& stop) {
        for (; !stop.stop_requested(); ++pictures_) {
          ASSERT_OK_AND_ASSIGN(const v1::Picture picture, server.Snapshot(fields));
          ASSERT_TRUE(picture.data() == right) << fields;
        }
      });
    }
  }

  bool AwaitMore() const {
    return Eventually([this, goal = pictures_ + 20] { return pictures_ >= goal; });
  }

 private:
  std::atomic<int> pictures_ = 0;
  std::vector<std::jthread> callers_;
};

TEST(WorkerFailureTest, NoPictureIsLostWithAPausedOrKilledWorker) {
  const TestWorker steady;
  TestWorker victim;
  const SampleServer server({&steady, &victim});
  const auto retries = [&] { return MetricOf(server, "orrery_render_retries_total"); };
  const auto await_victims_work = [&] {
    return Eventually([&, goal = FramesDrawn(victim) + 10] { return FramesDrawn(victim) >= goal; });
  };
  const PictureLoad load(server);
  ASSERT_TRUE(await_victims_work());

  victim.process().Signal(SIGSTOP);
  EXPECT_TRUE(Eventually([&] { return retries() > 0; }));
  EXPECT_TRUE(AwaitMetric(server, "orrery_render_workers", 1));
  EXPECT_TRUE(load.AwaitMore());
  victim.process().Signal(SIGCONT);
  EXPECT_TRUE(AwaitMetric(server, "orrery_render_workers", 2));
  ASSERT_TRUE(await_victims_work());

  // Pausing it first makes sure that it dies with pictures in hand.
  const double before = retries();
  victim.process().Signal(SIGSTOP);
  EXPECT_TRUE(load.AwaitMore());
  victim.process().Signal(SIGKILL);
  EXPECT_EQ(victim.Stop(), 128 + SIGKILL);
  EXPECT_TRUE(Eventually([&] { return retries() > before; }));
  EXPECT_TRUE(load.AwaitMore());
}

TEST(WorkerFailureTest, AStoppingWorkerIsTheLastResortAndFinishesWhatItHas) {
  TestWorker draining({"--drain-seconds", "3600"});
  TestWorker stopping({"--stop-seconds", "3600", "--max-picture-frames", "200000"});
  const SampleServer server({&draining, &stopping}, kEndlessFlags);
  draining.process().Signal(SIGTERM);
  ASSERT_TRUE(Eventually([&] { return draining.Get("/readyz").status == 503; }));
  ASSERT_TRUE(Eventually([&] {
    const double before = FramesDrawn(stopping);
    for (int i = 0; i < 4; ++i) EXPECT_OK(server.Snapshot());
    return FramesDrawn(stopping) == before + 4;
  }));

  ASSERT_TRUE(AwaitMetric(stopping, "orrery_open_calls", 0));
  auto sheet = server.Endless();
  ASSERT_TRUE(AwaitMetric(stopping, "orrery_open_calls", 1));
  stopping.process().Signal(SIGTERM);
  ASSERT_TRUE(AwaitMetric(server, "orrery_render_workers", 1));
  const double drawn = FramesDrawn(stopping);
  EXPECT_OK(server.Snapshot());
  EXPECT_TRUE(Eventually([&] { return FramesDrawn(stopping) > drawn + 2; }));

  sheet.Cancel();
  EXPECT_EQ(stopping.process().Wait(), 0);
  EXPECT_EQ(draining.Stop(), 128 + SIGTERM);  // A second signal ends it at once.
}

TEST(WorkerFailureTest, WithoutAnyItSaysSoAndServesTheRestUntilOneComes) {
  TestWorker worker;
  const SampleServer server({&worker});
  auto stream = server.Watch<v1::Picture>("StreamFrames", R"({"world": "w", "width": 32})");
  ASSERT_TRUE(stream.Next());
  ASSERT_EQ(worker.Stop(), 0);

  EXPECT_OK(server.Do("Step", R"({"world": "w"})"));
  EXPECT_THAT(server.Snapshot(), FailsWith("NO_RENDER_WORKER", "--render-workers"));
  EXPECT_THAT(stream.Finish(), FailsWith("NO_RENDER_WORKER", ""));
  const HttpResponse ready = server.Get("/readyz");
  EXPECT_EQ(ready.status, 200);
  EXPECT_THAT(ready.body, HasSubstr("no render worker can draw"));
  EXPECT_THAT(ready.body, testing::Not(HasSubstr(worker.grpc_address())));
  EXPECT_EQ(MetricOf(server, "orrery_render_workers"), 0);
  EXPECT_TRUE(AwaitMetric(server, "orrery_renderer_up", 0));

  const TestWorker successor({"--grpc", worker.grpc_address()});
  EXPECT_TRUE(AwaitMetric(server, "orrery_renderer_up", 1));
  EXPECT_OK(server.Snapshot());
}

TEST(WorkerFailureTest, OneWithoutARendererIsAliveButNotReady) {
  const TestWorker worker({}, kWithoutEgl);
  EXPECT_EQ(worker.Get("/healthz").status, 200);
  const HttpResponse ready = worker.Get("/readyz");
  EXPECT_EQ(ready.status, 503);
  EXPECT_THAT(ready.body, HasSubstr("libegl-mesa0"));
  EXPECT_THAT(SampleServer({&worker}).Snapshot(), FailsWith("NO_RENDER_WORKER", "libegl-mesa0"));
}

TEST(WorkerFailureTest, ThePoolFollowsItsNameAndOutlastsTroubleWithDns) {
  using Addresses = std::vector<std::string>;
  const TestWorker one({"--render-threads", "1"});
  const TestWorker three({"--render-threads", "3"});
  std::mutex mutex;
  absl::StatusOr<Addresses> answer = Addresses{one.grpc_address()};
  int lookups = 0;
  const auto publish = [&](absl::StatusOr<Addresses> addresses) {
    const std::lock_guard lock(mutex);
    answer = std::move(addresses);
    lookups = 0;
  };
  ASSERT_OK_AND_ASSIGN(const auto pool,
                       server::StartWorkerPool({.names = {"workers:1"},
                                                .tls = server::Tls::FromKey(kRenderKey).value(),
                                                .resolve = [&](const std::string& /*name*/) {
                                                  const std::lock_guard lock(mutex);
                                                  ++lookups;
                                                  return answer;
                                                }}));
  // Each worker counts for its threads, and one more.
  EXPECT_TRUE(Eventually([&] { return pool->capacity() == 2; }));
  publish(Addresses{three.grpc_address()});
  EXPECT_TRUE(Eventually([&] { return pool->capacity() == 4; }));

  publish(absl::UnavailableError("no answer"));
  EXPECT_TRUE(Eventually([&] {
    const std::lock_guard lock(mutex);
    return lookups >= 2;
  }));
  EXPECT_EQ(pool->capacity(), 4);

  EXPECT_THAT(server::AddressesOf("localhost:7").value(), testing::Contains("127.0.0.1:7"));
  EXPECT_THAT(server::AddressesOf("[::1]:7").value(), testing::ElementsAre("[::1]:7"));
}

}  // namespace
}  // namespace orrery
