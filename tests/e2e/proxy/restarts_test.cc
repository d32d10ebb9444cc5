// The C++ SDK and the orrery command through nginx, while the server behind it restarts.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <future>

#include "client/cpp/client.h"
#include "client/cpp/replica/replica.h"
#include "tests/e2e/harness/test_server.h"
#include "tests/e2e/proxy/test_proxy.h"
#include "tests/support/matchers.h"

namespace orrery::client {
namespace {

class ProxiedRestart : public testing::TestWithParam<TestProxy::Site> {
 protected:
  ProxiedRestart() {
    EXPECT_OK(client_.CreateWorld("w", FromJson<v1::CreateWorldRequest>(R"({"paused": true})")));
  }

  void Stop(int signal) {
    server_->process().Signal(signal);
    server_->process().Wait();
    server_->Stop();
  }

  void Start() {
    server_.emplace(std::vector<std::string>{"--data-dir", folder_.path(), "--grpc",
                                             server_->grpc_address(), "--http",
                                             server_->http_address()});
  }

  // The batch fails if it is applied twice. The entity arrives in the next tick.
  static std::string Spawning(const std::string& name) {
    return absl::StrFormat(R"({"world": "w", "commands": [{"spawn": {"name": "%s"}}, )"
                           R"({"moveTo": {"entity": "%s", "position": [0.001, 0, 0]}}]})",
                           name, name);
  }

  // A Step is not retried, so a read first waits for the proxy to reach the server.
  void Step() const {
    EXPECT_OK(client_.GetWorld("w"));
    EXPECT_OK(client_.Step("w", 2));
  }

  Environment CommandEnvironment() const {
    Environment environment = {{"ORRERY_SERVER", client_.address()}};
    if (!proxy_.ca_file().empty()) environment["ORRERY_CA"] = proxy_.ca_file();
    return environment;
  }

  TemporaryFolder folder_;
  std::optional<TestServer> server_{std::vector<std::string>{"--data-dir", folder_.path()}};
  const TestProxy proxy_{*server_, GetParam()};
  const Client client_{proxy_.client().grpc_address(),
                       {.ca_pem = proxy_.ca_file().empty() ? "" : FileContents(proxy_.ca_file()),
                        .retry_seconds = kPatienceSeconds}};
};

TEST_P(ProxiedRestart, CallsFeedersAndReplicasGoOn) {
  const auto feeder = client_.Feed("w");
  const Replica replica(client_.caller(),
                        FromJson<v1::SubscribeRequest>(
                            R"({"world": "w", "view": {"region": {"sphere": {"radius": 5}}}})"));
  const std::chrono::seconds patience(kPatienceSeconds);
  ASSERT_OK(replica.WaitUntilSynced(patience));
  size_t count = 0;
  const auto feed = [&] {
    for (int i = 0; i < 50; ++i)
      feeder->Write(FromJson<v1::ApplyRequest>(Spawning(std::to_string(count++))));
  };
  for (const int signal : {SIGTERM, SIGKILL}) {
    feed();
    Stop(signal);
    EXPECT_THAT(client_.Step("w"), FailsWith("SERVER_UNREACHABLE", ""));
    auto world = std::async([&] { return client_.GetWorld("w"); });
    feed();
    Start();
    EXPECT_OK(world.get());
    ASSERT_OK(
        replica.WaitUntil([&](const Mirror& view) { return view.size() == count; }, patience));
  }
  EXPECT_OK(feeder->Finish());
}

TEST_P(ProxiedRestart, EventAndFrameStreamsReopen) {
  auto events = client_.WatchEvents(FromJson<v1::WatchEventsRequest>(R"({"world": "w"})"));
  auto frames = client_.StreamFrames(
      FromJson<v1::SnapshotRequest>(R"({"world": "w", "width": 8, "quality": "fast"})"));
  ASSERT_FALSE(events.Next().value().reset());
  ASSERT_TRUE(frames.Next());
  for (const int signal : {SIGTERM, SIGKILL}) {
    Stop(signal);
    Start();
    // It arrives before the stream is open again, and may have the number of an earlier event.
    const std::string name = std::to_string(signal);
    ASSERT_OK(client_.Apply(FromJson<v1::ApplyRequest>(Spawning(name))));
    Step();
    const std::optional<v1::EventBatch> batch = events.Next();
    ASSERT_TRUE(batch) << events.Finish();
    EXPECT_TRUE(batch->reset());
    ASSERT_FALSE(batch->events().empty());
    EXPECT_EQ(batch->events().rbegin()->entity(), name);
    const std::optional<v1::Picture> frame = frames.Next();
    ASSERT_TRUE(frame) << frames.Finish();
    EXPECT_EQ(frame->tick(), client_.GetWorld("w")->tick());
  }

  Stop(SIGKILL);
  auto waiting = std::async([&] { return events.Next(); });
  events.Cancel();
  EXPECT_FALSE(waiting.get());
  Start();
}

TEST_P(ProxiedRestart, TheCommandGoesOnFeedingAndWatching) {
  const std::string pipe = folder_.path() / "lines";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  const int lines = open(pipe.c_str(), O_RDWR | O_CLOEXEC);
  const auto program =
      std::filesystem::read_symlink("/proc/self/exe").parent_path() / "../bin/orrery";
  Process feed("/bin/sh", {"-c", R"(exec "$0" feed w <"$1")", program, pipe}, CommandEnvironment());
  const Process watch("orrery", {"watch", "w"}, CommandEnvironment());
  const Process events("orrery", {"events", "w", "--after", "0"}, CommandEnvironment());
  const auto expect_all_to_work = [&](const std::string& name) {
    const std::string line = Spawning(name) + "\n";
    ASSERT_EQ(write(lines, line.data(), line.size()), line.size());
    ASSERT_TRUE(watch.WaitForOutput(name)) << watch.errors() << feed.errors();
    Step();
    ASSERT_TRUE(events.WaitForOutput(name)) << events.errors();
  };
  expect_all_to_work("first");
  for (const int signal : {SIGTERM, SIGKILL}) {
    Stop(signal);
    Start();
    expect_all_to_work("after-" + std::to_string(signal));
  }
  close(lines);
  EXPECT_EQ(feed.Wait(), 0) << feed.errors();
}

INSTANTIATE_TEST_SUITE_P(Nginx, ProxiedRestart,
                         testing::Values(TestProxy::Site::kDefaults, TestProxy::Site::kShipped));

}  // namespace
}  // namespace orrery::client
