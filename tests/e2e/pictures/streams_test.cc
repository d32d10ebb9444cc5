#include <absl/strings/str_cat.h>

#include "orrery/v1/session.pb.h"
#include "tests/e2e/pictures/picture_server.h"

namespace orrery {
namespace {

using absl::StrCat;

constexpr char kSwingingArm[] = R"({"spawn": {"name": "a", "model": "arm", "animation": "swing"}})";

// Reads an MJPEG only when asked to.
class MjpegViewer {
 public:
  struct Frame {
    uint64_t tick = 0;
    std::string jpeg;
  };

  // HTTP/1.0 has no chunks, so the parts come as they are.
  MjpegViewer(const TestServer& server, const std::string& query)
      : connection_(server.http_address()) {
    connection_.Send(StrCat("GET /v1/worlds/w/stream.mjpeg?", query,
                            " HTTP/1.0\r\nHost: ", server.http_address(), "\r\n\r\n"));
    EXPECT_THAT(connection_.ReadUntil("\r\n\r\n--frame\r\n"),
                testing::HasSubstr("multipart/x-mixed-replace; boundary=frame"));
  }

  Frame Next() {
    constexpr std::string_view kBoundary = "\r\n--frame\r\n";
    connection_.ReadUntil("Content-Type: image/jpeg\r\nContent-Length: ");
    const size_t size = std::stoul(connection_.ReadUntil("Orrery-Tick: "));
    Frame frame = {std::stoul(connection_.ReadUntil("\r\n\r\n")), connection_.ReadUntil(kBoundary)};
    EXPECT_EQ(frame.jpeg.size(), size + kBoundary.size());
    frame.jpeg.resize(size);
    return frame;
  }

  std::string Rest() { return connection_.ReadToEnd(); }

 private:
  RawConnection connection_;
};

TEST(StreamsTest, GrpcAndMjpegViewersShareOneStream) {
  PictureServer server({"--max-streams", "1"});
  server.Apply(kSwingingArm);
  MjpegViewer browser(server, "width=160");
  auto program = server.Watch<v1::Picture>("StreamFrames", R"({"world": "w", "width": 160})");
  const std::string first = browser.Next().jpeg;
  EXPECT_EQ(DecodePicture(first).height, 90);
  EXPECT_TRUE(program.Next().value().data() == first);
  ExpectRefusal(server.Get("/v1/worlds/w/stream.mjpeg?width=320"), 429, "TOO_MANY_STREAMS");
  ExpectRefusal(server.Get("/v1/worlds/w/stream.mjpeg?fps=61"), 400, "INVALID_NUMBER");

  ASSERT_OK(server.Do("Step", R"({"world": "w"})"));
  const MjpegViewer::Frame second = browser.Next();
  EXPECT_EQ(second.tick, 1U);
  EXPECT_TRUE(second.jpeg != first);
  EXPECT_TRUE(program.Next().value().data() == second.jpeg);

  EXPECT_EQ(server.Stop(), 0);
  EXPECT_EQ(browser.Rest(), "");
  EXPECT_TRUE(absl::IsUnavailable(program.Finish()));
}

TEST(StreamsTest, AReplayDrawsWhatWasByItselfOrThroughASession) {
  const PictureServer server;
  ASSERT_OK(server.Do("SetClock", R"({"world": "w", "historySeconds": 60})"));
  server.Apply(kSwingingArm);
  ASSERT_OK(server.Do("Step", R"({"world": "w", "ticks": 20})"));
  const std::string camera =
      R"("world": "w", "width": 64, "eye": [0, 1, 6], "format": "png", "quality": "fast")";
  const auto expect_as_it_was = [&](const v1::Picture& frame) {
    const auto past = server.Call<v1::Picture>(
        "Snapshot", absl::StrFormat(R"({%s, "at": %.17g})", camera, frame.time()));
    EXPECT_TRUE(past.value().data() == frame.data()) << "at " << frame.time();
  };

  auto frames =
      server.Watch<v1::Picture>("StreamFrames", StrCat("{", camera, R"(, "at": 0.25, "pace": 4})"));
  v1::Picture frame = frames.Next().value();
  EXPECT_EQ(frame.time(), 0.25);
  for (; frame.time() < 2; frame = frames.Next().value()) expect_as_it_was(frame);
  EXPECT_EQ(MjpegViewer(server, "width=64&at=0.5&pace=0").Next().tick, 5U);
  ExpectRefusal(server.Get("/v1/worlds/w/stream.mjpeg?at=3"), 400, "OUT_OF_HISTORY");
  ExpectRefusal(server.Get("/v1/worlds/w/stream.mjpeg?pace=2"), 400, "CONFLICTING_FIELDS");

  auto updates = server.Watch<v1::SessionUpdate>(
      "Subscribe", R"({"world": "w", "view": {"region": {"sphere": {"radius": 50}}}})");
  const std::string session = StrCat(R"("session": ")", updates.Next().value().session(), "\"");
  auto followed =
      server.Watch<v1::Picture>("StreamFrames", StrCat("{", camera, ", ", session, "}"));
  for (const double time : {1.25, 0.5}) {
    ASSERT_OK(
        server.Do("ControlReplay",
                  absl::StrFormat(R"({"world": "w", %s, "at": %g, "pace": 0})", session, time)));
    while (frame.time() != time) frame = followed.Next().value();
    expect_as_it_was(frame);
  }
}

TEST(StreamsTest, ASlowViewerSkipsToThePresentAndHoldsUpNobody) {
  constexpr uint64_t kTicks = 40;
  const PictureServer server;
  server.Apply(kSwingingArm);
  const std::string query = "image_quality=100&fps=60";
  MjpegViewer slow(server, query);
  MjpegViewer quick(server, query);
  for (uint64_t tick = 0; tick < kTicks; ++tick) {
    ASSERT_EQ(quick.Next().tick, tick);
    ASSERT_OK(server.Do("Step", R"({"world": "w"})"));
  }
  uint64_t frames = 1;
  while (slow.Next().tick < kTicks) ++frames;
  EXPECT_LT(frames, kTicks / 2);
}

TEST(StreamsTest, ARunningWorldKeepsSendingAndAViewerThatLeavesGivesBackItsPlace) {
  const PictureServer server({"--max-stream-viewers", "1"});
  server.Apply(kSwingingArm);
  ASSERT_OK(server.Do("SetClock", R"({"world": "w", "paused": false, "pace": 10})"));
  const HttpRequest probe = {.method = "HEAD", .target = "/v1/worlds/w/stream.mjpeg?width=64"};
  {
    MjpegViewer viewer(server, "width=64");
    for (uint64_t i = 0, tick = viewer.Next().tick; i < 3; ++i) {
      const uint64_t next = viewer.Next().tick;
      EXPECT_GT(next, std::exchange(tick, next));
    }
    EXPECT_EQ(Fetch(server.http_address(), probe).status, 429);
  }
  EXPECT_EQ(OnceThereIsRoom(server, probe).status, 200);
}

}  // namespace
}  // namespace orrery
