#include "server/host/worlds/worlds.h"

#include <future>

#include "server/host/models/model_library.h"
#include "server/host/reads/events.h"
#include "tests/fixtures/arm.h"
#include "tests/support/matchers.h"

namespace orrery::server {
namespace {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)

class HostedWorld : public testing::Test {
 protected:
  HostedWorld() {
    models_.AddBuiltin("arm", ArmModel());
    EXPECT_OK(
        worlds_.Create({.name = "w", .options = {.tick_hz = 1000}, .clock = {.paused = true}}));
  }

  // Runs `task` on the world's strand, and waits for it.
  absl::Status On(const std::function<void(WorldHost&)>& task) {
    const auto done = std::make_shared<std::promise<absl::Status>>();
    worlds_.Visit("w", [&, done](const absl::StatusOr<WorldHost*>& host) {
      if (host.ok()) task(**host);
      done->set_value(host.status());
    });
    return done->get_future().get();
  }

  absl::Status Step(uint64_t ticks) {
    const auto done = std::make_shared<std::promise<absl::Status>>();
    EXPECT_OK(On([&](WorldHost& host) {
      host.Step(ticks, [done](const absl::Status& status) { done->set_value(status); });
    }));
    return done->get_future().get();
  }

  ModelLibrary models_;
  Worlds worlds_{models_, {.max_worlds = 2, .max_queued_requests = 3, .limits = {.max_events = 4}}};
};

// Holds the strand up on the first tick that it sees, and reports the second.
class SlowWatcher : public WorldWatcher {
 public:
  void OnWorldChanged(WorldHost& host) override {
    if (host.paused()) return;
    if (++calls_ == 1) {
      first_tick = host.world().tick();
      const WallClock::time_point end = WallClock::now() + 50ms;
      while (WallClock::now() < end) std::this_thread::yield();
    } else {
      host.Unwatch(this);
      second.set_value(host.Summary());
    }
  }
  void OnWorldClosed(const absl::Status& /*why*/) override {}

  uint64_t first_tick = 0;
  std::promise<WorldSummary> second;

 private:
  int calls_ = 0;
};

// Takes a message only when the test has taken the last.
class SlowWriter : public StreamWriter<v1::EventBatch> {
 public:
  void Listen(Listener listener) override { listener_ = std::move(listener); }
  bool ready() const override { return !held_; }
  bool Send(v1::EventBatch message) override {
    EXPECT_TRUE(ready());
    held_ = std::move(message);
    return true;
  }
  void Close(const absl::Status& status) override {
    std::exchange(listener_, {}).gone();
    closed.set_value(status);
  }
  void Abort() override {}

  v1::EventBatch Take() {
    listener_.ready();
    return std::exchange(held_, {}).value();
  }

  std::promise<absl::Status> closed;

 private:
  Listener listener_;
  std::optional<v1::EventBatch> held_;
};

TEST(TickSchedule, CountsFromOneMoment) {
  const WallClock::time_point start;
  const TickSchedule schedule(100.5, start, 20);
  EXPECT_EQ(schedule.TickAt(start + 24ms), 100);
  EXPECT_EQ(schedule.TickAt(start + 26ms), 101);
  EXPECT_EQ(schedule.TickAt(start + 1000s), 20'100);
  EXPECT_EQ(schedule.TimeOf(111), start + 525ms);
}

TEST_F(HostedWorld, LateTicksAreSkippedAndCounted) {
  const auto watcher = std::make_shared<SlowWatcher>();
  ASSERT_OK(On([&](WorldHost& host) {
    host.SetClock({.paused = false, .pace = 2});
    host.Watch(watcher);
  }));
  const WorldSummary summary = watcher->second.get_future().get();
  EXPECT_GE(summary.tick, watcher->first_tick + 100);
  EXPECT_EQ(summary.skipped_ticks, summary.tick - 2);
  EXPECT_THAT(Step(1), FailsWith("WORLD_RUNNING", "pause"));
}

TEST_F(HostedWorld, LongStepRunsEveryTick) {
  ASSERT_OK(Step(500'000));
  const WorldSummary summary = worlds_.List("", 1).at(0);
  EXPECT_EQ(summary.time, 500);
  EXPECT_EQ(summary.skipped_ticks, 0);
}

TEST_F(HostedWorld, RetriedBatchAppliesOnce) {
  ASSERT_OK(On([](WorldHost& host) {
    const std::vector<Command> spawn = {Spawn{.name = "a"}};
    ASSERT_OK_AND_ASSIGN(const Receipt first, host.Apply(spawn, "id"));
    ASSERT_OK_AND_ASSIGN(const Receipt again, host.Apply(spawn, "id"));
    EXPECT_EQ(again.revision, first.revision);
    EXPECT_EQ(again.spawned, first.spawned);
    EXPECT_THAT(host.Apply(spawn, "other"), FailsWith("ENTITY_EXISTS", "\"a\""));
  }));
}

TEST_F(HostedWorld, LimitsNameTheirFlags) {
  EXPECT_THAT(worlds_.Create({.name = "a", .options = {.tick_hz = 1001}}),
              FailsWith("TICK_RATE_TOO_HIGH", "--max-tick-hz"));
  EXPECT_OK(worlds_.Create({.name = "a"}));
  EXPECT_THAT(worlds_.Create({.name = "b"}), FailsWith("TOO_MANY_WORLDS", "--max-worlds"));
  ASSERT_OK(On([&](WorldHost& host) {
    for (int i = 0; i < 3; ++i) host.Post([] {});
    EXPECT_THAT(On([](WorldHost&) {}), FailsWith("WORLD_BUSY", "--max-queued-requests"));
  }));
}

TEST_F(HostedWorld, SlowEventReaderIsToldWhatItMissed) {
  const auto writer = std::make_shared<SlowWriter>();
  ASSERT_OK(On([&](WorldHost& host) {
    const std::vector<Command> spawn = {
        Spawn{.name = "a", .model = "arm", .animation = {AnimationPatch{.clip = "bend"}}}};
    ASSERT_OK(host.Apply(spawn));
    ASSERT_OK(WatchEvents(host, {}, writer));
  }));
  ASSERT_OK(Step(10'000));
  ASSERT_OK(On([&](WorldHost&) { EXPECT_EQ(writer->Take().events_size(), 0); }));
  ASSERT_OK(On([&](WorldHost&) {
    const v1::EventBatch batch = writer->Take();
    EXPECT_EQ(batch.missed(), 6);
    ASSERT_EQ(batch.events_size(), 4);
    EXPECT_EQ(batch.events(0).number(), 7);
    EXPECT_EQ(batch.last_number(), 10);
  }));
  ASSERT_OK(worlds_.Delete("w"));
  EXPECT_THAT(writer->closed.get_future().get(), FailsWith("WORLD_DELETED", "\"w\""));
  EXPECT_THAT(On([](WorldHost&) {}), FailsWith("WORLD_NOT_FOUND", "CreateWorld"));
}

}  // namespace
}  // namespace orrery::server
