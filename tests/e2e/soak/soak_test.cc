// Clients, uploads, streams, agents and worlds come and go in rounds, while a town keeps a short
// history. `./dev soak` runs it for long enough to judge memory too.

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

// The history is full within the first rounds.
constexpr int kHistorySeconds = 5;
constexpr char kHistoryBytes[] = R"(orrery_history_bytes{world="town"})";
constexpr char kStoredHistoryBytes[] = R"(orrery_stored_history_bytes{world="town"})";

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
  ASSERT_OK(server.Do("Apply", StrFormat(R"({"world": "town", "session": "%s", "commands": [
                                             {"steer": {"entity": "%s", "velocity": {"x": 3}}}]})",
                                         first->session(), first->avatar())));
  for (int i = 0; i < 3; ++i) ASSERT_TRUE(updates.Next());
}

// A client's text frame, of under 126 bytes. Its mask is zero, which leaves the text as it is.
std::string SocketFrame(const std::string& text) {
  EXPECT_LT(text.size(), 126);
  return std::string{'\x81', static_cast<char>(0x80 | text.size()), 0, 0, 0, 0} + text;
}

// Half end their calls and close the socket. The others hang up in the middle of them.
void UseSocket(const TestServer& server, int number) {
  RawConnection socket(server.http_address());
  socket.Send(
      "GET /v1/socket HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
      "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n");
  ASSERT_THAT(socket.ReadUntil("\r\n\r\n"), testing::StartsWith("HTTP/1.1 101"));
  const auto exchange = [&](const std::vector<std::string>& messages, const std::string& answer) {
    for (const std::string& message : messages) socket.Send(SocketFrame(message));
    EXPECT_THAT(socket.ReadUntil(answer), testing::EndsWith(answer));
  };
  exchange({R"(1 open {"method": "GetWorld"})", R"(1 data {"name": "town"})"}, "1 data {");
  exchange({R"(2 open {"method": "Subscribe", "window": 2})",
            R"(2 data {"world": "town", "view": {"region": {"sphere": {"radius": 10}}}})"},
           "2 data {");
  exchange({R"(3 open {"method": "ApplyStream"})",
            R"(3 data {"world": "town", "commands": [{"message": {"name": "hello"}}]})"},
           "3 data {");
  if (number % 2 == 0) return;
  exchange({"2 cancel", "3 end"}, "3 end");
  socket.Send(std::string{'\x88', '\x80', 0, 0, 0, 0});
  socket.ReadToEnd();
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

// Two viewers share one encoder, and a third has one of its own.
void WatchVideo(const TestServer& server, int number) {
  const std::string request = StrFormat(
      R"({"world": "town", "format": "h264", "quality": "fast", "width": %d, "height": 64})",
      96 + 16 * (number % 4));
  auto first = server.Watch<v1::Picture>("StreamFrames", request);
  ASSERT_TRUE(first.Next()) << first.Finish();
  auto second = server.Watch<v1::Picture>("StreamFrames", request);
  ASSERT_TRUE(second.Next()) << second.Finish();
  const HttpResponse mp4 =
      Fetch(server.http_address(),
            {.target = "/v1/worlds/town/stream.mp4?quality=fast&width=64&height=64",
             .wants_more = [](const std::string& body) { return body.size() < 4000; }});
  EXPECT_GE(mp4.body.size(), 4000);
}

// A wall moves, so tiles are built again and the guards find other routes. A courier comes, walks
// to its goal and goes.
void Navigate(const TestServer& server, int number) {
  auto arrivals = server.Watch<v1::EventBatch>(
      "WatchEvents",
      R"({"world": "town", "entities": ["courier"], "kinds": ["KIND_ARRIVAL", "KIND_NO_ROUTE"]})");
  ASSERT_TRUE(arrivals.Next());
  ASSERT_OK(server.Do("Apply", StrFormat(R"({"world": "town", "commands": [
      {"setTransform": {"entity": "wall", "transform": {"position": [%d, 1, 0]}}},
      {"spawn": {"name": "courier", "model": "walker", "transform": {"position": {"z": -3}}}},
      {"navigate": {"entity": "courier", "position": {"z": 3}, "speed": 20, "avoid": false}}]})",
                                         number % 9 - 4)));
  std::optional<v1::EventBatch> batch;
  do {
    ASSERT_TRUE(batch = arrivals.Next()) << arrivals.Finish();
  } while (batch->events().empty());
  EXPECT_EQ(batch->events(0).kind(), v1::Event::KIND_ARRIVAL);
  ASSERT_OK(server.Do("FindPath", R"({"world": "town", "from": [-9, 0, -9], "to": [9, 0, 9]})"));
  ASSERT_OK(
      server.Do("Apply", R"({"world": "town", "commands": [{"despawn": {"entity": "courier"}}]})"));
}

// A read of the past, and a session that replays it.
void LookBack(const TestServer& server, int /*number*/) {
  ASSERT_OK(server.Do("Query", R"({"world": "town", "region": {"sphere": {"radius": 20}},
                                   "at": {"secondsAgo": 0.2}})"));
  auto replay = server.Watch<v1::SessionUpdate>(
      "Subscribe", R"({"world": "town", "view": {"region": {"sphere": {"radius": 20}}},
                       "at": {"secondsAgo": 0.2}})");
  for (int i = 0; i < 3; ++i) ASSERT_TRUE(replay.Next()) << replay.Finish();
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

// It has a second of history by the time that this returns.
void BuildTown(const TestServer& server) {
  ASSERT_OK(server.Do("CreateWorld", StrFormat(R"({"name": "town", "paused": true,
                                                   "historySeconds": %d})",
                                               kHistorySeconds)));
  ASSERT_OK(server.Do("Apply", R"({"world": "town", "commands": [
      {"spawn": {"name": "ground", "model": "plane", "solid": true,
                 "transform": {"scale": [100, 1, 100]}}},
      {"spawn": {"name": "wall", "model": "box", "solid": true,
                 "transform": {"position": {"y": 1}, "scale": [4, 2, 0.4]}}},
      {"scatter": {"entity": {"name": "folk", "model": "walker", "animation": {"clip": "walk"}},
                   "count": 200, "disc": {"radius": 40}, "paths": {}}},
      {"scatter": {"entity": {"name": "guard", "model": "walker", "collider": true,
                              "animation": {"locomotion": {"clips": ["idle", "walk", "run"]}}},
                   "count": 40, "disc": {"radius": 15}, "onGround": true, "paths": {}}}]})"));
  ASSERT_OK(server.Do("Step", R"({"world": "town", "ticks": 30})"));
  ASSERT_OK(server.Do("SetClock", R"({"world": "town", "paused": false})"));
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

  std::vector<Regular> regulars_ = {{Play},        {Play},       {Play},     {UseSocket}, {Upload},
                                    {WatchFrames}, {WatchVideo}, {Navigate}, {LookBack},  {Build}};
};

TEST(SoakTest, NothingIsLeftBehind) {
  const char* const setting = std::getenv("ORRERY_SOAK_SECONDS");
  const int rounds = setting != nullptr ? 10 : 2;
  const std::chrono::duration<double> length(setting != nullptr ? std::stod(setting) / rounds : 0);

  const TemporaryFolder data;
  // Small caches fill in the first rounds.
  const TestServer server({"--data-dir", data.path(), "--session-grace-seconds=0.2",
                           "--max-picture-cache-bytes=1e6", "--max-gpu-cache-bytes=4e6"});
  ASSERT_NO_FATAL_FAILURE(BuildTown(server));

  Crowd crowd;
  Readings warm;
  Readings last;
  for (int round = 1; round <= rounds && !HasFailure(); ++round) {
    last = crowd.Round(server, length);
    if (round == (rounds + 2) / 3) warm = last;
    std::cout << StrFormat(
                     "round %d: %d visits, %.1f MB, %.0f threads, %.0f descriptors, %.2f MB of "
                     "history, %.2f MB of it stored",
                     round, crowd.visits(), last["process_resident_memory_bytes"] / 1e6,
                     last["process_threads"], last["process_open_fds"], last[kHistoryBytes] / 1e6,
                     last[kStoredHistoryBytes] / 1e6)
              << '\n'
              << std::flush;
  }
  if (setting == nullptr) return;
  EXPECT_LE(last["process_resident_memory_bytes"], warm["process_resident_memory_bytes"] * 1.05);
  EXPECT_LE(last[R"(orrery_history_seconds{world="town"})"], 2 * kHistorySeconds);
  // gRPC's pools grow and shrink by a few.
  EXPECT_LE(last["process_threads"], warm["process_threads"] + 3);
  EXPECT_LE(last["process_open_fds"], warm["process_open_fds"] + 3);
}

}  // namespace
}  // namespace orrery
