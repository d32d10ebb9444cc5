// To a client, a restart of one server looks like a world that moves in a cluster.

#include <sys/resource.h>

#include <csignal>
#include <future>
#include <numeric>

#include "client/cpp/client.h"
#include "client/cpp/replica/replica.h"
#include "tests/e2e/harness/readings.h"
#include "tests/e2e/harness/test_server.h"
#include "tests/support/files.h"
#include "tests/support/matchers.h"

namespace orrery::client {
namespace {

class OutageTest : public testing::Test {
 protected:
  OutageTest() {
    EXPECT_OK(client_.CreateWorld("w", FromJson<v1::CreateWorldRequest>(R"({"paused": true})")));
  }

  void Kill() {
    server_->process().Signal(SIGKILL);
    server_->Stop();
  }

  void Restart(int signal = SIGKILL) {
    if (signal == SIGKILL) Kill();
    server_.emplace(Flags(client_.address()));
  }

  // Until it is lifted, batches take effect but cannot be stored, and then are refused.
  void LimitFiles(rlim_t bytes) {
    const rlimit limit{bytes, RLIM_INFINITY};
    ASSERT_EQ(prlimit(server_->process().pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
  }

  // It fails if it is applied twice.
  static v1::ApplyRequest Spawning(int number) {
    v1::ApplyRequest batch;
    batch.set_world("w");
    batch.add_commands()->mutable_spawn()->set_name(std::to_string(number));
    return batch;
  }

  void ExpectSpawnedInOrder(int count) const {
    ASSERT_OK_AND_ASSIGN(const auto list, client_.ListEntities("w"));
    ASSERT_EQ(list.entities_size(), count);
    for (int i = 0; i < count; ++i) ASSERT_EQ(list.entities(i).name(), std::to_string(i));
  }

  std::vector<std::string> Flags(const std::string& address) const {
    return {"--data-dir", folder_.path(), "--grpc", address};
  }

  TemporaryFolder folder_;
  std::optional<TestServer> server_{Flags("127.0.0.1:0")};
  const Client client_{server_->grpc_address(), {.retry_seconds = kPatienceSeconds}};
};

TEST(RetriesTest, AreForWhatAServerThatComesBackCanMend) {
  Retries retries(kPatienceSeconds);
  EXPECT_TRUE(retries.After(Unavailable("WORLD_MOVED", "moved")));
  EXPECT_TRUE(retries.After(absl::CancelledError())) << "as a server that stops ends its calls";
  EXPECT_FALSE(retries.After(Unavailable("NO_RENDERER", "none")));
  EXPECT_FALSE(retries.After(NotFound("WORLD_NOT_FOUND", "none")));
}

TEST_F(OutageTest, CallsThatAreSafeToRepeatWaitForTheServer) {
  Kill();
  EXPECT_THAT(client_.Step("w"), FailsWith("SERVER_UNREACHABLE", ""));
  auto applied = std::async([&] { return client_.Apply(Spawning(0)); });
  auto exported = std::async([&] { return client_.ExportWorld("w"); });
  auto drawn = std::async(
      [&] { return client_.Snapshot(FromJson<v1::SnapshotRequest>(R"({"world": "w"})")); });
  Restart();
  EXPECT_OK(applied.get());
  EXPECT_OK(exported.get());
  EXPECT_OK(drawn.get());
}

TEST_F(OutageTest, ABatchThatTookEffectUnansweredAppliesOnce) {
  LimitFiles(0);
  auto applied = std::async([&] { return client_.Apply(Spawning(0)); });
  EXPECT_TRUE(AwaitMetric(*server_, "orrery_unwritable_worlds", 1));
  LimitFiles(RLIM_INFINITY);
  EXPECT_OK(applied.get());
  ExpectSpawnedInOrder(1);
}

TEST_F(OutageTest, WaitingEndsWithPatienceOrTheTimeoutAndNeedsAnEarlierAnswer) {
  constexpr double kForever = 1e6;
  const Client hasty(client_.address(), {.retry_seconds = 0.2});
  const Client timed(client_.address(), {.timeout_seconds = 1, .retry_seconds = kForever});
  const Client stranger(client_.address(), {.retry_seconds = kForever});
  ASSERT_OK(hasty.GetWorld("w"));
  while (absl::IsDeadlineExceeded(timed.GetWorld("w").status())) continue;
  Kill();
  EXPECT_FALSE(timed.GetWorld("w").ok());
  for (const Client& client : {hasty, stranger}) {
    EXPECT_THAT(client.GetWorld("w"), FailsWith("SERVER_UNREACHABLE", ""));
    const auto feeder = client.Feed("w");
    while (feeder->Write(Spawning(0))) continue;
    EXPECT_THAT(feeder->Finish(), FailsWith("SERVER_UNREACHABLE", ""));
  }
  EXPECT_TRUE(client_.Feed("w")->Write(Spawning(0))) << "and destroying it ends its wait";
}

TEST_F(OutageTest, AFeederAppliesEachBatchOnceAndInOrderAcrossRestarts) {
  std::vector<uint64_t> answers;
  const auto feeder =
      client_.Feed("w", [&](const auto& answer) { answers.push_back(answer.batch()); });
  int count = 0;
  for (const int signal : {SIGKILL, SIGTERM, SIGKILL}) {
    for (int i = 0; i < 500; ++i) ASSERT_TRUE(feeder->Write(Spawning(count++))) << feeder->Finish();
    Restart(signal);
  }
  EXPECT_OK(feeder->Finish());
  ExpectSpawnedInOrder(count);
  std::vector<uint64_t> expected(count);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(answers, expected);
}

TEST_F(OutageTest, AFeederSendsAgainWhatCouldNotBeStored) {
  LimitFiles(0);
  const auto feeder = client_.Feed("w");
  for (int i = 0; i < 100; ++i) feeder->Write(Spawning(i));
  EXPECT_TRUE(AwaitMetric(*server_, "orrery_unwritable_worlds", 1));
  LimitFiles(RLIM_INFINITY);
  EXPECT_OK(feeder->Finish());
  ExpectSpawnedInOrder(100);
}

TEST_F(OutageTest, AReplicaComesBackWithItsViewAndItsAvatarWhereItWas) {
  ASSERT_OK(client_.Apply(Spawning(0)));
  const Replica replica(client_.caller(), FromJson<v1::SubscribeRequest>(R"({"world": "w",
      "avatar": {"name": "me"}, "view": {"region": {"sphere": {"radius": 50}}}})"));
  const std::chrono::seconds patience(kPatienceSeconds);
  ASSERT_OK(replica.WaitUntilSynced(patience));
  for (const int signal : {SIGKILL, SIGTERM}) {
    auto move = FromJson<v1::Command>(R"({"setTransform": {"entity": "me"}})");
    move.mutable_set_transform()->mutable_transform()->mutable_position()->set_x(signal);
    ASSERT_OK(client_.Apply("w", move));
    const auto sees_all = [&](const Mirror& view) {
      const SeenEntity* const avatar = view.Find(view.avatar_id());
      return view.size() == 2 && avatar && view.TransformOf(*avatar).position.x == signal;
    };
    ASSERT_OK(replica.WaitUntil(sees_all, patience));
    const std::string lost = replica.session();
    Restart(signal);
    ASSERT_OK(replica.WaitUntil(
        [&](const Mirror& view) { return view.session() != lost && view.synced(); }, patience));
    replica.Read([&](const Mirror& view) { EXPECT_TRUE(sees_all(view)); });
  }
}

}  // namespace
}  // namespace orrery::client
