// Clips and live video from the real server, as ffmpeg decodes them.

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include <array>
#include <csignal>
#include <map>

#include "sim/base/error.h"
#include "tests/e2e/access/guarded_server.h"
#include "tests/e2e/harness/readings.h"
#include "tests/e2e/harness/test_worker.h"
#include "tests/e2e/pictures/decoded_video.h"
#include "tests/e2e/pictures/picture_server.h"

namespace orrery {
namespace {

using absl::StrCat;
using absl::StrFormat;

// A frame that shows another moment or camera is under 30 dB in these scenes.
constexpr double kSamePictureDb = 35;
constexpr char kSmallView[] = "width=160&quality=fast&follow=a&pitch_degrees=20&distance=5";
constexpr char kSmallViewFields[] =
    R"("world": "w", "width": 160, "quality": "fast", "follow": "a", "pitchDegrees": 20, "distance": 5)";

// Its world keeps a history, and has a walker that turns and a box that stands still.
class VideoServer : public PictureServer {
 public:
  explicit VideoServer(std::vector<std::string> flags = {}) : PictureServer(std::move(flags)) {
    EXPECT_OK(Do("SetClock", R"({"world": "w", "historySeconds": 600})"));
    Apply(R"({"spawn": {"name": "a", "model": "walker", "animation": "run",
                        "motions": [{"spin": {"axis": {"y": 1}, "degreesPerSecond": 200}}]}},
             {"spawn": {"name": "b", "model": "box", "tint": "#a02010",
                        "transform": {"position": [1.5, 0.5, 0]}}})");
  }

  void Step(int ticks = 1) const {
    EXPECT_OK(Do("Step", StrFormat(R"({"world": "w", "ticks": %d})", ticks)));
  }

  DecodedPicture Still(const std::string& query) const {
    return DecodePicture(OfWorld(StrCat("snapshot.png?", kSmallView, "&", query)).body);
  }

  rpc::Answers<v1::Picture> Live(std::string_view fields) const {
    return Watch<v1::Picture>("StreamFrames", StrFormat("{%s, %s}", kSmallViewFields, fields));
  }

  // The frames decode, and each shows the world as it was at the frame's time.
  void ExpectAsItWas(const std::vector<v1::Picture>& frames) const {
    std::string file;
    for (const v1::Picture& frame : frames) file += frame.data();
    const std::vector<DecodedPicture> decoded = DecodeVideo(file, 160, 90);
    ASSERT_EQ(decoded.size(), frames.size());
    std::map<double, DecodedPicture> stills;
    for (size_t i = 0; i < frames.size(); ++i) {
      const double time = frames[i].time();
      if (!stills.contains(time)) stills[time] = Still(StrFormat("at=%.17g", time));
      EXPECT_GT(LumaPsnr(decoded[i], stills[time]), kSamePictureDb) << "frame " << i;
    }
  }
};

void ReadUntilTick(rpc::Answers<v1::Picture>& stream, uint64_t tick,
                   std::vector<v1::Picture>& frames) {
  do {
    frames.push_back(stream.Next().value());
  } while (frames.back().tick() < tick);
}

TEST(VideoTest, AClipsFramesAreTheSnapshotsOfTheirTimesAndItCanBeSought) {
  const VideoServer server;
  const HttpResponse clip = server.OfWorld(StrCat("clip.mp4?seconds=3&fps=10&", kSmallView));
  EXPECT_EQ(clip.Header("content-type"), "video/mp4");
  EXPECT_EQ(clip.Header("cache-control"), "no-store");
  EXPECT_THAT(clip.Header("orrery-codec"), testing::StartsWith("avc1.64"));
  EXPECT_LT(clip.body.find("moov"), clip.body.find("mdat"));
  EXPECT_EQ(ProbeVideo(clip.body,
                       "stream=color_range,color_space,color_transfer,color_primaries,"
                       "r_frame_rate,duration,nb_frames"),
            "tv,bt709,iec61966-2-1,bt709,10/1,3.000000,30\n");

  const std::vector<DecodedPicture> frames = DecodeVideo(clip.body, 160, 90);
  ASSERT_EQ(frames.size(), 30U);
  for (const int frame : {0, 1, 19, 20, 29}) {
    EXPECT_GT(LumaPsnr(frames[frame], server.Still(StrCat("time=", frame / 10.0))), kSamePictureDb);
  }
  EXPECT_LT(LumaPsnr(frames[0], server.Still("time=0.3")), kSamePictureDb);
  const std::vector<DecodedPicture> sought = DecodeVideo(clip.body, 160, 90, {"-ss", "2.5"});
  ASSERT_EQ(sought.size(), 5U);
  EXPECT_EQ(DifferingPixels(sought[0], frames[25]), 0);
}

TEST(VideoTest, ColoursComeBackAsTheyWereAndTransparencyAsWhite) {
  const PictureServer server;
  for (const auto& [name, color] :
       std::map<std::string, DecodedPicture::Pixel>{{"ff0000", {255, 0, 0, 255}},
                                                    {"20c040", {32, 192, 64, 255}},
                                                    {"1e90ff", {30, 144, 255, 255}},
                                                    {"black", {0, 0, 0, 255}},
                                                    {"transparent", {255, 255, 255, 255}}}) {
    // Odd sides are rounded up, and short ones lengthened.
    const std::string clip =
        server.OfWorld("clip.mp4?frames=1&width=33&height=5&quality=fast&background=" + name).body;
    const DecodedPicture frame = DecodeVideo(clip, 34, 16).at(0);
    for (int channel = 0; channel < 3; ++channel) {
      double sum = 0;
      for (const DecodedPicture::Pixel& pixel : frame.pixels) sum += pixel[channel];
      EXPECT_NEAR(sum / frame.pixels.size(), color[channel], 3) << name;
    }
  }
}

TEST(VideoTest, AClipOfThePastOrbitsAtItsPace) {
  const VideoServer server;
  server.Step(5);
  server.Apply(R"({"despawn": {"entity": "b"}})");
  server.Step(15);
  const std::string clip = StrCat("clip.mp4?fps=4&at=0.1&pace=0.5&", kSmallView);
  const std::vector<DecodedPicture> frames = DecodeVideo(
      server.OfWorld(clip + "&seconds=2&yaw_degrees=10&orbit_degrees_per_second=80").body, 160, 90);
  ASSERT_EQ(frames.size(), 8U);
  for (int i = 0; i < 8; ++i) {
    const std::string query = StrCat("at=", 0.1 + i / 8.0, "&yaw_degrees=", 10 + 20 * i);
    EXPECT_GT(LumaPsnr(frames[i], server.Still(query)), kSamePictureDb) << query;
  }

  const double drawn = ReadMetrics(server).at("orrery_render_seconds_count");
  ExpectRefusal(server.Get("/v1/worlds/w/" + clip + "&seconds=5"), 400, "OUT_OF_HISTORY");
  EXPECT_EQ(ReadMetrics(server).at("orrery_render_seconds_count"), drawn + 1);
}

TEST(VideoTest, APreviewHasTheFramesOfTheAnimatedWebp) {
  const PictureServer server;
  const std::string query = "?width=96&frames=6&quality=fast";
  const HttpResponse preview = server.OfArm("preview.mp4" + query);
  const std::vector<DecodedPicture> frames = DecodeVideo(preview.body, 96, 96);
  const std::vector<DecodedPicture> wanted =
      DecodeWebp(server.OfArm("preview.webp" + query + "&image_quality=100&background=white").body);
  ASSERT_EQ(frames.size(), 6U);
  for (int i = 0; i < 6; ++i) EXPECT_GT(LumaPsnr(frames[i], wanted.at(i)), kSamePictureDb) << i;
  EXPECT_EQ(
      server.Get("/v1/models/arm/preview.mp4" + query, {{"If-None-Match", preview.Header("etag")}})
          .status,
      304);
}

TEST(VideoTest, RangesAreOfTheClipThatWasLastOpened) {
  const VideoServer server;
  const std::string url = StrCat("/v1/worlds/w/clip.mp4?frames=3&", kSmallView);
  const HttpResponse whole = server.Get(url, {{"Range", "bytes=0-"}});
  const size_t size = whole.body.size();
  EXPECT_EQ(whole.status, 206);
  EXPECT_EQ(whole.Header("content-range"), StrCat("bytes 0-", size - 1, "/", size));

  server.Step(3);
  const auto range = [&](const std::string& bytes) { return server.Get(url, {{"Range", bytes}}); };
  EXPECT_TRUE(range("bytes=900-").body == whole.body.substr(900));
  EXPECT_TRUE(range("bytes=900-18446744073709551615").body == whole.body.substr(900));
  EXPECT_TRUE(range("bytes=1000-1099").body == whole.body.substr(1000, 100));
  EXPECT_TRUE(range("bytes=-50").body == whole.body.substr(size - 50));
  ExpectRefusal(range(StrCat("bytes=", size, "-")), 416, "BAD_RANGE");
  for (const char* ignored : {"bytes=9-5", "bytes=1-2,4-5", "bytes=-", "frames=1-2"}) {
    EXPECT_EQ(range(ignored).status, 200) << ignored;
  }

  EXPECT_NE(server.Get(url).Header("etag"), whole.Header("etag"));
  EXPECT_EQ(server.Get(url, {{"Range", "bytes=9-"}, {"If-Range", whole.Header("etag")}}).status,
            200);
}

TEST(VideoTest, WhatIsTooLongOrMeansNothingIsRefusedUndrawn) {
  const PictureServer server;
  for (const auto& [file, reason] : std::map<std::string, std::string>{
           {"clip.mp4?seconds=121", "PICTURE_TOO_LARGE"},
           {"clip.mp4?frames=3601", "PICTURE_TOO_LARGE"},
           {"clip.mp4?seconds=100&width=3840", "PICTURE_TOO_LARGE"},
           {"clip.mp4?seconds=100&bitrate=20000000", "PICTURE_TOO_LARGE"},
           {"stream.mp4?width=4096&height=4096", "PICTURE_TOO_LARGE"},
           {"clip.mp4?seconds=0", "INVALID_NUMBER"},
           {"clip.mp4?fps=61", "INVALID_NUMBER"},
           {"clip.mp4?pace=-1", "INVALID_NUMBER"},
           {"stream.mp4?bitrate=4000", "INVALID_NUMBER"},
           {"stream.mp4?frames=2", "INVALID_NUMBER"},
           {"clip.mp4?output=depth", "INVALID_FORMAT"},
           {"clip.mp4?seconds=1&frames=2", "CONFLICTING_FIELDS"},
           {"stream.mp4?seconds=1", "CONFLICTING_FIELDS"},
           {"stream.mjpeg?bitrate=100000", "CONFLICTING_FIELDS"}}) {
    SCOPED_TRACE(file);
    ExpectRefusal(server.Get("/v1/worlds/w/" + file), 400, reason);
  }
  EXPECT_EQ(ReasonOf(server.Do("Snapshot", R"({"world": "w", "format": "h264"})")),
            "INVALID_FORMAT");
  EXPECT_EQ(ReadMetrics(server).at("orrery_render_seconds_count"), 0);
}

TEST(VideoTest, ARecordingCountsItsFramesAndThenSendsTheFile) {
  const VideoServer server;
  const std::string request = StrFormat(R"({%s, "frames": 12, "format": "mp4"})", kSmallViewFields);
  auto updates = server.Watch<v1::RecordingUpdate>("RecordClip", request);
  v1::RecordingUpdate update = updates.Next().value();
  EXPECT_EQ(update.frames_drawn(), 1);
  EXPECT_EQ(update.frames(), 12);
  std::string file;
  for (; !update.has_picture(); file += update.data()) update = updates.Next().value();
  EXPECT_OK(updates.Finish());
  EXPECT_DOUBLE_EQ(update.picture().duration_seconds(), 0.4);
  EXPECT_TRUE(file == server.Call<v1::Picture>("Snapshot", request).value().data());
}

TEST(VideoTest, ViewersShareAnEncoderAndEachStartsOnAKeyFrame) {
  VideoServer server({"--max-streams", "1"});
  auto early = server.Live(R"("format": "h264")");
  std::vector<v1::Picture> units;
  for (uint64_t tick = 0; tick < 3; ++tick, server.Step()) ReadUntilTick(early, tick, units);

  auto late = server.Live(R"("format": "mp4")");
  std::vector<v1::Picture> fragments;
  for (uint64_t tick = 3; tick < 7; ++tick, server.Step()) ReadUntilTick(late, tick, fragments);
  ReadUntilTick(early, 7, units);
  for (const std::vector<v1::Picture>* frames : {&units, &fragments}) {
    EXPECT_TRUE(frames->front().key_frame());
    double end = 0;
    for (const v1::Picture& frame : *frames) {
      EXPECT_NEAR(frame.presentation_seconds(), end, 1e-9);
      end += frame.duration_seconds();
    }
    server.ExpectAsItWas(*frames);
  }

  // The world stands still, and frames go on.
  const std::string url = StrCat(server.http_address(), "/v1/worlds/w/stream.mp4?", kSmallView);
  Process ffmpeg("/usr/bin/ffmpeg", {"-v", "warning", "-nostdin", "-i", "http://" + url,
                                     "-frames:v", "10", "-f", "null", "-"});
  EXPECT_EQ(ffmpeg.Wait(), 0);
  EXPECT_EQ(ffmpeg.errors(), "");
}

TEST(VideoTest, AReplayIsVideoToo) {
  const VideoServer server;
  server.Step(10);
  auto replay = server.Live(R"("format": "mp4", "at": 0.25, "pace": 2)");
  std::vector<v1::Picture> frames;
  ReadUntilTick(replay, 10, frames);
  EXPECT_EQ(frames.front().time(), 0.25);
  server.ExpectAsItWas(frames);
}

TEST(VideoTest, AStreamStaysOnOneWorkerAndOutlivesIt) {
  std::array<TestWorker, 3> workers;
  const VideoServer server(UsingWorkers({&workers[0], &workers[1], &workers[2]}));
  std::vector<TestWorker*> alive = {&workers[0], &workers[1], &workers[2]};
  const auto has_drawn = [](const TestWorker* worker) {
    return ReadMetrics(*worker).at("orrery_render_seconds_count") > 0;
  };
  std::vector<v1::Picture> frames;
  {
    auto stream = server.Live(R"("format": "mp4")");
    uint64_t tick = 0;
    const auto watch = [&] {
      for (int i = 0; i < 3; ++i) {
        server.Step();
        ReadUntilTick(stream, ++tick, frames);
      }
    };
    for (const int signal : {SIGKILL, SIGTERM}) {
      watch();
      ASSERT_EQ(std::ranges::count_if(alive, has_drawn), 1);
      TestWorker* const victim = *std::ranges::find_if(alive, has_drawn);
      std::erase(alive, victim);
      if (signal == SIGKILL) victim->process().Signal(SIGKILL);
      EXPECT_EQ(victim->Stop(), signal == SIGKILL ? 128 + SIGKILL : 0);
    }
    watch();
  }
  server.ExpectAsItWas(frames);
}

TEST(VideoTest, ASignedUrlServesItsVideoAndItsRangesAndNoOther) {
  const GuardedServer server({"--render-nice", "0"});
  const std::string query = "?width=32&quality=fast";
  for (const std::string file : {"worlds/w/clip.mp4", "models/box/preview.mp4"}) {
    const std::string url = Signed(server, StrCat("/v1/", file, query, "&frames=2")).value();
    EXPECT_EQ(Fetch(server.http_address(), {.target = url}).status, 200) << file;
    EXPECT_EQ(
        Fetch(server.http_address(), {.target = url, .headers = {{"Range", "bytes=9-"}}}).status,
        206);
    ExpectRefusal(Fetch(server.http_address(), {.target = url + "&fps=5"}), 403, "OTHER_URL");
  }
  const std::string stream = "/v1/worlds/w/stream.mp4" + query;
  EXPECT_EQ(Fetch(server.http_address(), {.method = "HEAD", .target = stream}).status, 401);
  EXPECT_EQ(
      Fetch(server.http_address(), {.method = "HEAD", .target = Signed(server, stream).value()})
          .status,
      200);
  ExpectRefusal(server.As(kPlayerToken).Get("/v1/worlds/w/clip.mp4"), 403, "SESSION_REQUIRED");
}

}  // namespace
}  // namespace orrery
