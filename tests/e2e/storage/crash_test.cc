#include <array>
#include <atomic>
#include <csignal>
#include <random>
#include <thread>

#include "tests/e2e/storage/storage_fixture.h"

namespace orrery {
namespace {

// Writes numbered batches to a world of its own, and after a crash sends again those that it had no
// answer to. Batch N spawns "N", despawns an earlier one and advances a clip. So a batch that is
// lost or doubled makes a later one fail, and shows in the entities and in the clip's time.
class Writer {
 public:
  // With a `window` of 1 it calls Apply. Otherwise it streams, with that many unanswered.
  Writer(std::string world, int window) : world_(std::move(world)), window_(window) {}

  const std::string& world() const { return world_; }
  int acknowledged() const { return acknowledged_; }

  // Until the server is gone.
  void Run(const rpc::Caller& caller) {
    if (window_ == 1) {
      for (v1::ApplyResponse answer;
           Survives(caller.Unary("Apply", Batch(acknowledged_), answer));) {
        Acknowledge(answer);
      }
      return;
    }
    rpc::Stream stream = caller.Open("ApplyStream");
    v1::ApplyStreamResponse answer;
    for (int next = acknowledged_; stream.Write(Batch(next++));) {
      if (next - acknowledged_ < window_) continue;
      if (!stream.Read(answer)) break;
      ASSERT_TRUE(answer.has_applied()) << answer.error().message();
      Acknowledge(answer.applied());
    }
  }

  // The world must be as after a whole number of batches, from `at_least` on.
  void Check(const v1::ListEntitiesResponse& world, int at_least) const {
    ASSERT_GE(world.entities_size(), 1);
    const auto& playing = world.entities(0).controller().layers(0).playing();
    const int batches = static_cast<int>(playing.time() / kAdvance);
    EXPECT_EQ(playing.time(), batches * kAdvance);
    EXPECT_GE(batches, at_least) << world_;
    EXPECT_LE(batches, acknowledged_ + window_) << world_;
    ASSERT_EQ(world.entities_size(), 1 + std::min(batches, kKept)) << world_;
    for (int i = 1, batch = std::max(batches - kKept, 0); batch < batches; ++i, ++batch) {
      EXPECT_EQ(world.entities(i).name(), std::to_string(batch));
    }
  }

  // The same for the server that it has written to.
  void CheckAll(const v1::ListEntitiesResponse& world) const {
    Check(world, acknowledged_);
    EXPECT_GE(world.tick(), last_.tick());
    EXPECT_GE(world.revision(), last_.revision());
    for (const v1::Entity& entity : world.entities()) {
      if (entity.name() != std::to_string(acknowledged_ - 1)) continue;
      EXPECT_EQ(entity.id(), last_.ids(0));
    }
  }

 private:
  static constexpr int kKept = 40;
  static constexpr double kAdvance = 0x1p-30;

  static bool Survives(const absl::Status& status) {
    EXPECT_TRUE(status.ok() || absl::IsUnavailable(status)) << status;
    return status.ok();
  }

  v1::ApplyRequest Batch(int number) const {
    v1::ApplyRequest batch;
    batch.set_world(world_);
    batch.set_request_id(std::to_string(number));
    batch.add_commands()->mutable_spawn()->set_name(std::to_string(number));
    v1::Animate& animate = *batch.add_commands()->mutable_animate();
    animate.set_entity("counter");
    animate.mutable_animation()->set_advance(kAdvance);
    if (number >= kKept) {
      batch.add_commands()->mutable_despawn()->set_entity(std::to_string(number - kKept));
    }
    return batch;
  }

  void Acknowledge(const v1::ApplyResponse& answer) {
    EXPECT_GT(answer.ids(0), last_.ids().empty() ? 0 : last_.ids(0));
    last_ = answer;
    ++acknowledged_;
  }

  const std::string world_;
  const int window_;
  std::atomic<int> acknowledged_ = 0;
  v1::ApplyResponse last_;
};

class CrashTest : public StorageTest {
 protected:
  void SetUp() override {
    StartCompacting();
    ASSERT_OK(server_->Upload("arm", ArmGlb()));
    for (const Writer& writer : writers_) {
      ASSERT_OK(
          server_->Do("CreateWorld", R"({"tickHz": 100, "name": ")" + writer.world() + "\"}"));
      ASSERT_OK(Apply(writer.world(), R"({"spawn": {"name": "counter", "model": "arm",
                                          "animation": {"clip": "bend", "paused": true}}})"));
    }
  }

  // Compacting all the time, so that kills fall into that too.
  void StartCompacting() { Start({"--compact-log-bytes", "0"}); }

  // Runs `meanwhile` while every writer writes, and then kills the server.
  void KillUnderWritesAfter(absl::FunctionRef<void()> meanwhile) {
    std::vector<std::jthread> threads;
    threads.reserve(writers_.size());
    for (Writer& writer : writers_) threads.emplace_back([&] { writer.Run(server_->caller()); });
    meanwhile();
    server_->process().Signal(SIGKILL);
    threads.clear();
    Kill();
  }

  void AwaitBatches(const Writer& writer, int count) const {
    const int goal = writer.acknowledged() + count;
    while (writer.acknowledged() < goal && !HasFailure()) std::this_thread::yield();
  }

  std::array<Writer, 3> writers_ = {Writer("calls", 1), Writer("stream", 8), Writer("flood", 100)};
};

TEST_F(CrashTest, FiftyKillsLoseAndDoubleNothing) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int kill = 0; kill < 50 && !HasFailure(); ++kill) {
    SCOPED_TRACE(kill);
    KillUnderWritesAfter([&] {
      AwaitBatches(writers_[kill % writers_.size()], 1 + static_cast<int>(random() % 20));
      // Not a wait for anything: it moves the kill away from the moment after a commit.
      std::this_thread::sleep_for(std::chrono::microseconds(random() % 5000));
    });
    StartCompacting();
    for (const Writer& writer : writers_) writer.CheckAll(Entities(writer.world()));
  }
  EXPECT_GT(Count("SELECT min(first_sequence) FROM worlds"), 1);
}

TEST_F(CrashTest, ABackupOfABusyServerHoldsAllThatWasAcknowledgedBeforeIt) {
  const std::filesystem::path backup = folder_.path() / "backup";
  std::vector<int> acknowledged;
  KillUnderWritesAfter([&] {
    AwaitBatches(writers_[0], 10);
    for (const Writer& writer : writers_) acknowledged.push_back(writer.acknowledged());
    Process copier("orrery-server", {"--data-dir", data_, "--backup-to", backup});
    EXPECT_EQ(copier.Wait(), 0) << copier.errors();
    AwaitBatches(writers_[0], 10);
  });

  data_ = backup;
  Start();
  for (size_t i = 0; i < writers_.size(); ++i) {
    writers_[i].Check(Entities(writers_[i].world()), acknowledged[i]);
  }
  EXPECT_EQ(SourceOf("arm").value(), ArmGlb());
}

}  // namespace
}  // namespace orrery
