// Clients, uploads, streams and worlds come and go, in rounds. `./dev soak` runs it for long enough
// to judge memory too.

#include <absl/strings/str_format.h>

#include <chrono>
#include <cstdlib>
#include <iostream>

#include "orrery/v1/model.pb.h"
#include "orrery/v1/render.pb.h"
#include "orrery/v1/session.pb.h"
#include "orrery/v1/world.pb.h"
#include "tests/e2e/harness/readings.h"
#include "tests/support/files.h"
#include "tests/support/matchers.h"

namespace orrery {
namespace {

using absl::StrFormat;
using Clock = std::chrono::steady_clock;
// One visit, from arriving to leaving. Each of a kind has another number.
using Visit = void (*)(const TestServer&, int number);

// On a connection of its own. Half leave without a word, and so wait to be resumed.
void Play(const TestServer& server, int number) {
  const rpc::Caller caller(rpc::OpenChannel(server.grpc_address()));
  auto updates = caller.Watch<v1::SessionUpdate>(
      "Subscribe", FromJson<v1::SubscribeRequest>(StrFormat(
                       R"({"world": "town", "encoding": %d, "resumable": %s,
                           "avatar": {"model": "walker"},
                           "view": {"region": {"sphere": {"radius": 20}}, "followAvatar": true}})",
                       1 + number % 3, number % 2 == 0 ? "true" : "false")));
  const std::optional<v1::SessionUpdate> first = updates.Next();
  ASSERT_TRUE(first) << updates.Finish();
  ASSERT_OK(server.Do("AnimatePrivately",
                      StrFormat(R"({"world": "town", "session": "%s", "entity": "folk-1",
                                    "animation": {"clip": "wave"}})",
                                first->session())));
  for (int i = 0; i < 3; ++i) ASSERT_TRUE(updates.Next());
}

void Upload(const TestServer& server, int number) {
  const std::string name = StrFormat("model-%d", number);
  const std::string glb = server.Get("/v1/models/walker/model.glb").body;
  EXPECT_FALSE(server.Upload(name, glb.substr(0, glb.size() / 2)).ok());
  RawConnection(server.http_address())
      .Send("PUT /v1/models/never HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\nglTF");

  ASSERT_OK(server.Upload(name, glb));
  EXPECT_EQ(
      server.Get(StrFormat("/v1/models/%s/thumbnail.png?yaw_degrees=%d", name, number)).status,
      200);
  ASSERT_OK(server.Do("DeleteModel", StrFormat(R"({"name": "%s"})", name)));
}

void WatchFrames(const TestServer& server, int number) {
  const int width = 96 + number % 64;
  const HttpResponse mjpeg =
      Fetch(server.http_address(),
            {.target = StrFormat("/v1/worlds/town/stream.mjpeg?width=%d&height=64", width),
             .wants_more = [](const std::string& body) { return body.size() < 4000; }});
  EXPECT_GE(mjpeg.body.size(), 4000);
  auto frames = server.Watch<v1::Picture>(
      "StreamFrames", StrFormat(R"({"world": "town", "width": %d, "height": 64})", width));
  ASSERT_TRUE(frames.Next()) << frames.Finish();
}

void Build(const TestServer& server, int number) {
  const std::string world = StrFormat("site-%d", number);
  ASSERT_OK(server.Do("CreateWorld", StrFormat(R"({"name": "%s"})", world)));
  auto events = server.Watch<v1::EventBatch>("WatchEvents", StrFormat(R"({"world": "%s"})", world));
  ASSERT_TRUE(events.Next());
  rpc::Stream feed = server.caller().Open("ApplyStream");
  for (const std::string& where : {world, std::string("town")}) {
    ASSERT_TRUE(feed.Write(FromJson<v1::ApplyRequest>(StrFormat(
        R"({"world": "%s", "commands": [
             {"despawn": {"tag": "brick"}},
             {"scatter": {"entity": {"name": "brick", "model": "box", "tags": ["brick"]},
                          "count": 50, "seed": %d, "disc": {"radius": 30}}},
             {"moveTo": {"entity": "brick-0", "position": {}, "speed": 500}}]})",
        where, number))));
    v1::ApplyStreamResponse answer;
    while (!answer.has_applied()) {
      ASSERT_TRUE(feed.Read(answer));
      ASSERT_FALSE(answer.has_error()) << answer.DebugString();
    }
  }
  ASSERT_TRUE(events.Next());
  ASSERT_OK(server.Do("DeleteWorld", StrFormat(R"({"name": "%s"})", world)));
}

class Crowd {
 public:
  // Returns the metrics once everyone has left.
  Readings Round(const TestServer& server, std::chrono::duration<double> length) {
    const auto end = Clock::now() + length;
    std::vector<std::jthread> threads;
    threads.reserve(regulars_.size());
    for (auto& regular : regulars_) {
      threads.emplace_back([&] {
        do {
          regular.visit(server, regular.visits++);
        } while (Clock::now() < end && !testing::Test::HasFailure());
      });
    }
    threads.clear();
    for (const char* gauge :
         {"orrery_sessions", "orrery_open_streams", "orrery_open_calls", "orrery_render_queue"}) {
      EXPECT_TRUE(AwaitMetric(server, gauge, 0)) << gauge;
    }
    EXPECT_TRUE(AwaitMetric(server, "orrery_http_connections", 1));
    return ReadMetrics(server);
  }

  int visits() const {
    int sum = 0;
    for (const auto& regular : regulars_) sum += regular.visits;
    return sum;
  }

 private:
  struct Regular {
    Visit visit;
    int visits = 0;
  };

  std::vector<Regular> regulars_ = {{Play}, {Play}, {Play}, {Upload}, {WatchFrames}, {Build}};
};

TEST(SoakTest, NothingIsLeftBehind) {
  const char* const setting = std::getenv("ORRERY_SOAK_SECONDS");
  const int rounds = setting != nullptr ? 10 : 2;
  const std::chrono::duration<double> length(setting != nullptr ? std::stod(setting) / rounds : 0);

  const TemporaryFolder data;
  // Small caches fill in the first rounds.
  const TestServer server({"--data-dir", data.path(), "--session-grace-seconds=0.2",
                           "--max-picture-cache-bytes=1e6", "--max-gpu-cache-bytes=4e6"});
  ASSERT_OK(server.Do("CreateWorld", R"({"name": "town"})"));
  ASSERT_OK(server.Do("Apply", R"({"world": "town", "commands": [{"scatter": {
      "entity": {"name": "folk", "model": "walker", "animation": {"clip": "walk"}},
      "count": 200, "disc": {"radius": 40}, "paths": {}}}]})"));

  Crowd crowd;
  Readings warm;
  Readings last;
  for (int round = 1; round <= rounds && !HasFailure(); ++round) {
    last = crowd.Round(server, length);
    if (round == (rounds + 2) / 3) warm = last;
    std::cout << StrFormat("round %d: %d visits, %.1f MB, %.0f threads, %.0f descriptors", round,
                           crowd.visits(), last["process_resident_memory_bytes"] / 1e6,
                           last["process_threads"], last["process_open_fds"])
              << '\n'
              << std::flush;
  }
  if (setting == nullptr) return;
  EXPECT_LE(last["process_resident_memory_bytes"], warm["process_resident_memory_bytes"] * 1.05);
  // gRPC's pools grow and shrink by a few.
  EXPECT_LE(last["process_threads"], warm["process_threads"] + 3);
  EXPECT_LE(last["process_open_fds"], warm["process_open_fds"] + 3);
}

}  // namespace
}  // namespace orrery
