// These tests count work and compare order. They read the clock only to wait until a tick is due.

#include <atomic>
#include <latch>
#include <thread>

#include "orrery/v1/render.pb.h"
#include "server/access/model_patterns.h"
#include "server/host/pictures/pictures.h"
#include "server/host/reads/entity_pages.h"
#include "server/host/writes/apply_batch.h"
#include "server/host/writes/world_requests.h"
#include "tests/server/host/overload/crowded_world.h"

namespace orrery::server {
namespace {

void KeepThreadFor(std::chrono::milliseconds duration) {
  const WallClock::time_point end = WallClock::now() + duration;
  while (WallClock::now() < end) std::this_thread::yield();
}

// Counts a world's ticks, and calls `on_tick` at each.
class TickCounter final : public WorldWatcher {
 public:
  explicit TickCounter(std::function<void(WorldHost&)> on_tick = [](WorldHost&) {})
      : on_tick_(std::move(on_tick)) {}

  void OnWorldChanged(WorldHost& host) override {
    if (host.paused()) return;
    on_tick_(host);
    ++count_;
    count_.notify_all();
  }
  void OnWorldClosed(const absl::Status& /*why*/) override {}

  int count() const { return count_; }
  void AwaitMore(int ticks) const {
    const int goal = count_ + ticks;
    for (int seen = count_; seen < goal; seen = count_) count_.wait(seen);
  }

 private:
  std::function<void(WorldHost&)> on_tick_;
  std::atomic<int> count_ = 0;
};

// Beside "big" there is the running world "small".
class TicksFirst : public CrowdedWorld {
 protected:
  static constexpr uint32_t kCrowd = PageSearch::kMaxOctreeCandidates + 1;

  struct RequestKind {
    std::string name;
    // Call it on the strand of "big". It sends one request, and returns a function that waits for
    // the answer.
    std::function<std::function<absl::Status()>(WorldHost&)> send;
    bool heavy = false;
    bool scans = false;
  };

  TicksFirst() {
    Create("small");
    On("small", [&](WorldHost& host) {
      host.Watch(small_ticks_);
      host.SetClock({.paused = false, .pace = 0.2});
    });
  }

  // `call(request, response, done)` sends a unary request.
  template <typename Request, typename Response, typename Call>
  static auto Unary(const std::string& text, Call call) {
    return [text, call](WorldHost& /*host*/) {
      struct Exchange {
        Request request;
        Response response;
        FutureStatus status;
      };
      const auto exchange =
          std::make_shared<Exchange>(Exchange{FromText<Request>("world: 'big' " + text)});
      call(exchange->request, &exchange->response, Fulfil(exchange->status));
      return [exchange] { return exchange->status.get(); };
    };
  }

  template <typename Request, typename Response>
  auto Read(void (WorldReads::*read)(const Request&, Response*, Requester, WorldHost::Done),
            const std::string& text) {
    return Unary<Request, Response>(
        text, [this, read](auto& request, auto* response, WorldHost::Done done) {
          (reads_.*read)(request, response, {},
                         [this, done = std::move(done)](absl::Status status) mutable {
                           ++reads_answered_;
                           done(std::move(status));
                         });
        });
  }

  auto Picture(const std::string& text) {
    return Unary<v1::SnapshotRequest, v1::Picture>(
        text, [this](auto& request, auto* /*response*/, WorldHost::Done done) {
          pictures_.Snapshot(
              request, ModelPatterns(), {},
              [done = std::move(done)](const absl::StatusOr<v1::Picture>& picture) mutable {
                done(picture.status());
              });
        });
  }

  auto Batch(const std::string& text) {
    return Unary<v1::ApplyRequest, v1::ApplyResponse>(
        text, [this](auto& request, auto* /*response*/, WorldHost::Done done) {
          auto report = [done =
                             std::move(done)](const absl::StatusOr<BatchResult>& result) mutable {
            done(result.status());
          };
          ApplyBatch(worlds_, sessions_, request, {.done = std::move(report)});
        });
  }

  std::vector<RequestKind> Kinds() {
    const auto export_world = [this](WorldHost& host) {
      return [client = StartExport(host)] {
        return client->ReadAll().ends_with("]}\n") ? absl::OkStatus() : absl::DataLossError("");
      };
    };
    const auto find_user = [this](WorldHost& /*host*/) {
      const auto user = std::make_shared<std::promise<std::optional<std::string>>>();
      worlds_.model_users().FindUser(
          "arm", [user](const std::optional<std::string>& found) { user->set_value(found); });
      return
          [user] { return user->get_future().get() ? absl::OkStatus() : absl::NotFoundError(""); };
    };
    const std::string everywhere = "region {sphere {radius: 1000}} ";
    const std::string small_picture = "width: 16 height: 16 ";
    return {
        {.name = "triangle ray",
         .send = Read(&WorldReads::Raycast, "origin {y: 50} direction {y: -1} triangles: true"),
         .heavy = true},
        {.name = "exact bounds",
         .send = Read(&WorldReads::GetPose, "entity: 'ground' exact_bounds: true"),
         .heavy = true},
        {.name = "large page",
         .send = Read(&WorldReads::Query, everywhere + "page_size: 100"),
         .heavy = true},
        {.name = "filtered query",
         .send = Read(&WorldReads::Query, everywhere + "tags {any: 'rare'}"),
         .scans = true},
        {.name = "filtered list",
         .send = Read(&WorldReads::ListEntities, "tags {any: 'rare'}"),
         .scans = true},
        {.name = "export", .send = export_world, .scans = true},
        {.name = "model's users", .send = find_user, .scans = true},
        {.name = "picture with time", .send = Picture(small_picture + "time: 500")},
        {.name = "picture with frames", .send = Picture(small_picture + "frames: 2")},
        {.name = "despawn by tag",
         .send =
             Batch("commands {scatter {count: 50 disc {radius: 5} entity {name: 'x' tags: 'x'}}}"
                   "commands {despawn {tag: 'x'}}")},
    };
  }

  const std::shared_ptr<TickCounter> small_ticks_ = std::make_shared<TickCounter>();
  std::atomic<int> reads_answered_ = 0;
  Pictures pictures_{models_, worlds_, sessions_, {.queue = {.niceness = 0}}};
};

TEST_F(TicksFirst, ADueTickGoesBeforeEveryKindOfRequest) {
  Populate(2 * kEntitiesPerSlice);
  for (const RequestKind& kind : Kinds()) {
    for (int round = 0; round < 2; ++round) {
      SCOPED_TRACE(kind.name);
      size_t waiting_before_tick = 0;
      std::optional<size_t> waiting_at_tick;
      const auto big_ticks = std::make_shared<TickCounter>([&](WorldHost& host) {
        if (!waiting_at_tick) waiting_at_tick = host.strand().backlog();
      });
      std::vector<std::function<absl::Status()>> answers(2);
      // The requests are queued first, and only then does a tick come due.
      On("big", [&](WorldHost& host) {
        for (auto& answer : answers) answer = kind.send(host);
        while (host.strand().backlog() == 0) std::this_thread::yield();
        waiting_before_tick = host.strand().backlog();
        host.Watch(big_ticks);
        host.SetClock({.paused = false});
        KeepThreadFor(std::chrono::milliseconds(2));
      });
      for (const auto& answer : answers) EXPECT_OK(answer());
      On("big", [&](WorldHost& host) {
        host.Unwatch(big_ticks.get());
        host.SetClock({.paused = true});
      });
      On("big", [](WorldHost&) {});  // The pause has now been published.
      EXPECT_GE(waiting_at_tick, waiting_before_tick);
    }
  }
}

TEST_F(TicksFirst, WorldsTickWhileHeavyReadsWait) {
  Populate(200);
  const auto big_ticks = std::make_shared<TickCounter>();
  std::vector<std::function<absl::Status()>> answers;
  {
    const ReadThreadBlocker blocker(worlds_.threads().heavy_reads());
    On("big", [&](WorldHost& host) {
      host.Watch(big_ticks);
      host.SetClock({.paused = false});
      for (const RequestKind& kind : Kinds()) {
        for (int i = 0; kind.heavy && i < 48; ++i) answers.push_back(kind.send(host));
      }
    });
    // Every read has now had its turn on the strand, and none was answered there.
    On("big", [](WorldHost&) {});
    big_ticks->AwaitMore(3);
    small_ticks_->AwaitMore(3);
    EXPECT_EQ(reads_answered_, 0);
  }
  for (const auto& answer : answers) EXPECT_OK(answer());
  EXPECT_EQ(reads_answered_, 3 * 48);
}

TEST_F(TicksFirst, NoTaskOfAScanCoversMoreThanASlice) {
  Populate(kCrowd);
  for (const RequestKind& kind : Kinds()) {
    if (!kind.scans) continue;
    std::function<absl::Status()> answer;
    EXPECT_GE(CountTasks([&](WorldHost& host) { answer = kind.send(host); }),
              kCrowd / kEntitiesPerSlice)
        << kind.name;
    EXPECT_OK(answer()) << kind.name;
  }
}

TEST_F(TicksFirst, ATickDoesNotWaitForOtherWorldsBacklogs) {
  constexpr int kBacklog = 5000;
  Create("other");
  std::latch both_threads_taken(2);
  std::atomic<int> ticks_before = 0;
  std::atomic<int> tasks_before_ticks = 0;
  const auto task = [&] {
    if (small_ticks_->count() > ticks_before + 1) return;
    ++tasks_before_ticks;
    KeepThreadFor(std::chrono::milliseconds(1));
  };
  std::latch queued(2);
  for (const char* world : {"big", "other"}) {
    worlds_.Visit(world, [&](const absl::StatusOr<WorldHost*>& host) {
      both_threads_taken.arrive_and_wait();
      ticks_before = small_ticks_->count();
      for (int i = 0; i < kBacklog; ++i) (*host)->Post(task);
      queued.count_down();
    });
  }
  queued.wait();
  for (const char* world : {"big", "other"}) On(world, [](WorldHost&) {});
  EXPECT_LT(tasks_before_ticks, kBacklog);
}

TEST_F(TicksFirst, TicksThatAreAlwaysLateLeaveRequestsAShare) {
  constexpr int kRequests = 200;
  const auto slow_ticks = std::make_shared<TickCounter>(
      [](WorldHost&) { KeepThreadFor(std::chrono::milliseconds(4)); });
  int ticks_at_last_request = 0;
  On("big", [&](WorldHost& host) {
    host.Watch(slow_ticks);
    host.SetClock({.paused = false});
    for (int i = 0; i < kRequests; ++i)
      host.Post([&] { ticks_at_last_request = slow_ticks->count(); });
    KeepThreadFor(std::chrono::milliseconds(2));
  });
  On("big", [](WorldHost&) {});
  EXPECT_GE(ticks_at_last_request, 1);
  EXPECT_LT(ticks_at_last_request, kRequests);
}

TEST_F(TicksFirst, EndlessStepsLetAWorldTickAndStopWhenTheirCallerGoes) {
  Create("other");
  std::atomic<bool> gone = false;
  const std::vector requests = {FromText<v1::StepRequest>("world: 'big' ticks: 4000000000"),
                                FromText<v1::StepRequest>("world: 'other' ticks: 4000000000")};
  std::vector<v1::World> responses(2);
  std::vector<FutureStatus> answers(2);
  for (int i = 0; i < 2; ++i) {
    Step(worlds_, requests[i], &responses[i], {.has_gone = [&] { return gone.load(); }},
         Fulfil(answers[i]));
  }
  On("big", [](WorldHost& host) { EXPECT_GT(host.world().tick(), 0); });
  small_ticks_->AwaitMore(3);
  gone = true;
  for (FutureStatus& answer : answers) EXPECT_TRUE(absl::IsCancelled(answer.get()));
  On("big", [](WorldHost& host) { EXPECT_EQ(host.Summary().tick, host.world().tick()); });
}

}  // namespace
}  // namespace orrery::server
