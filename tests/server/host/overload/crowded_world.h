#pragma once

#include <google/protobuf/text_format.h>

#include <condition_variable>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "server/host/models/model_library.h"
#include "server/host/reads/export.h"
#include "server/host/reads/world_reads.h"
#include "server/host/sessions/sessions.h"
#include "server/host/worlds/entity_scan.h"
#include "server/host/worlds/worlds.h"
#include "tests/fixtures/arm.h"
#include "tests/support/matchers.h"
#include "tests/support/terrain.h"

namespace orrery::server {

using FutureStatus = std::future<absl::Status>;

// Returns a callback that fulfils `future`.
inline WorldHost::Done Fulfil(FutureStatus& future) {
  std::promise<absl::Status> promise;
  future = promise.get_future();
  return [promise = std::move(promise)](absl::Status status) mutable {
    promise.set_value(std::move(status));
  };
}

template <typename Message>
Message FromText(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message)) << text;
  return message;
}

// Runs `task` on a world's strand, and waits for it.
inline void OnStrandOf(Worlds& worlds, const std::string& name,
                       const std::function<void(WorldHost&)>& task) {
  FutureStatus ran;
  worlds.Visit(name, [&, done = Fulfil(ran)](const absl::StatusOr<WorldHost*>& host) mutable {
    if (host.ok()) task(**host);
    done(host.status());
  });
  EXPECT_OK(ran.get());
}

// The client's end of an export. It takes a piece only when the test asks for one.
class ExportClient final : public StreamWriter<v1::ExportWorldResponse> {
 public:
  // The next piece, or nothing at the end.
  std::optional<v1::ExportWorldResponse> Next() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return piece_ || closed_; });
    std::optional<v1::ExportWorldResponse> piece = std::exchange(piece_, std::nullopt);
    lock.unlock();
    if (piece) listener_.ready();
    return piece;
  }

  // Reads to the end, and then waits until the export has been freed.
  std::string ReadAll(const std::function<void()>& after_each_piece = [] {}) {
    std::string all;
    while (const auto piece = Next()) {
      for (const std::string& model : piece->models()) all += model + "\n";
      all += piece->text();
      after_each_piece();
    }
    listener_ = {};
    EXPECT_OK(freed_.get());
    return all;
  }

  std::shared_ptr<void> NewQuotaSlot() {
    const auto done = std::make_shared<WorldHost::Done>(Fulfil(freed_));
    return {nullptr, [done](void*) { (*done)(absl::OkStatus()); }};
  }

  void Listen(Listener listener) override { listener_ = std::move(listener); }
  bool ready() const override { return true; }
  bool Send(v1::ExportWorldResponse message) override {
    const std::lock_guard lock(mutex_);
    EXPECT_FALSE(std::exchange(piece_, std::move(message)).has_value());
    changed_.notify_all();
    return true;
  }
  void Close(const absl::Status& status) override {
    EXPECT_OK(status);
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }
  void Abort() override { ADD_FAILURE(); }

 private:
  Listener listener_;
  FutureStatus freed_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<v1::ExportWorldResponse> piece_;
  bool closed_ = false;
};

// Keeps the one thread of a HeavyReadQueue busy for as long as it lives.
class ReadThreadBlocker {
 public:
  explicit ReadThreadBlocker(HeavyReadQueue& queue) {
    FutureStatus started;
    auto block = [start = Fulfil(started), released = release_.get_future()]() mutable {
      start(absl::OkStatus());
      released.wait();
    };
    queue.Submit({.name = "blocker"}, std::move(block), [](const absl::Status&) {});
    started.wait();
  }
  ~ReadThreadBlocker() { release_.set_value(); }

 private:
  std::promise<void> release_;
};

// A server with two threads for strands and one for heavy reads. Its paused world "big", of 1,000
// ticks a second, has "ground", a crowd of points that are named "e-0" and so on, and last "arm".
class CrowdedWorld : public testing::Test {
 protected:
  CrowdedWorld() {
    models_.AddBuiltin("arm", ArmModel());
    models_.AddBuiltin("terrain", TerrainModel(8));
    Create("big");
  }

  void Create(const std::string& name) {
    EXPECT_OK(
        worlds_.Create({.name = name, .options = {.tick_hz = 1000}, .clock = {.paused = true}}));
  }

  void Populate(uint32_t crowd) {
    Apply({Spawn{.name = "ground", .model = "terrain"},
           Scatter{.entity = {.name = "e"}, .count = crowd, .area = Sphere{.radius = 100}},
           Spawn{.name = "arm", .model = "arm", .traits = {.add_tags = {"rare"}}}});
  }

  void On(const std::string& world, const std::function<void(WorldHost&)>& task) {
    OnStrandOf(worlds_, world, task);
  }

  void Apply(const std::vector<Command>& commands) {
    On("big", [&](WorldHost& host) { EXPECT_OK(host.Apply(commands)); });
  }

  std::shared_ptr<ExportClient> StartExport(WorldHost& host) {
    auto client = std::make_shared<ExportClient>();
    ExportWorld(host, {}, worlds_.threads().heavy_reads(), client, client->NewQuotaSlot());
    return client;
  }

  // Calls `start` on the strand of "big", and counts the tasks that then run there, each posted by
  // the one before. A probe goes to the back of the queue after each, until it is alone.
  size_t CountTasks(const std::function<void(WorldHost&)>& start) {
    size_t count = 0;
    FutureStatus alone;
    WorldHost::Done done = Fulfil(alone);
    std::function<void(WorldHost&)> probe = [&](WorldHost& host) {
      if (host.strand().backlog() == 0) return std::exchange(done, nullptr)(absl::OkStatus());
      ++count;
      host.Post([&] { probe(host); });
    };
    On("big", [&](WorldHost& host) {
      start(host);
      probe(host);
    });
    alone.wait();
    return count;
  }

  ModelLibrary models_;
  Sessions sessions_;
  Worlds worlds_{
      models_,
      {.threads = 1, .max_step_ticks = UINT64_MAX, .heavy_reads = {.threads = 1, .niceness = 0}}};
  WorldReads reads_{worlds_, sessions_};
};

}  // namespace orrery::server
