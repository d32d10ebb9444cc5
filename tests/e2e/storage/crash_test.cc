#include <array>
#include <csignal>
#include <random>
#include <thread>

#include "tests/e2e/storage/fixture/storage_fixture.h"
#include "tests/e2e/storage/fixture/writer.h"
#include "tests/support/seeds.h"

namespace orrery {
namespace {

class CrashTest : public StorageTest {
 protected:
  void SetUp() override {
    StartCompacting();
    ASSERT_OK(server_->Upload("arm", ArmGlb()));
    for (const Writer& writer : writers_) ASSERT_OK(writer.MakeWorld(*server_));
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
  std::mt19937 random(TestSeed(1));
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
