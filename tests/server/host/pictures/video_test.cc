#include <map>
#include <stop_token>

#include "server/access/model_patterns.h"
#include "server/host/pictures/streams/video_timeline.h"
#include "server/host/pictures/streams/video_viewers.h"
#include "tests/server/host/pictures/pictures_fixture.h"

namespace orrery::server {
namespace {

using std::chrono_literals::operator""ms;
using testing::ElementsAre;

// Ten frames a second, so a backlog holds five. A frame's tick is its number.
class VideoViewersTest : public testing::Test {
 protected:
  const VideoViewers::Writer* Join() {
    const auto writer = std::make_shared<StreamReader<v1::Picture>>();
    viewers.Add(writer, {.max_bytes = 100});
    viewers.SetReady(writer.get());
    return writer.get();
  }

  // Each K is a key frame, and each p another. The `reading` viewers take all that they can.
  void Play(std::string_view frames, const std::vector<const VideoViewers::Writer*>& reading) {
    for (const char kind : frames) {
      v1::Picture picture;
      picture.set_key_frame(kind == 'K');
      picture.set_tick(next_tick++);
      viewers.AddFrame(picture, 1);
      for (bool more = true; more;) {
        for (const VideoViewers::Writer* writer : reading) viewers.SetReady(writer);
        const std::vector<VideoViewers::Delivery> deliveries = viewers.TakeDeliveries();
        for (const auto& [writer, frame] : deliveries) {
          EXPECT_DOUBLE_EQ(frame->presentation_seconds(), 0.1 * ticks[writer.get()].size());
          ticks[writer.get()].push_back(frame->tick());
        }
        more = !deliveries.empty();
      }
    }
  }

  VideoViewers viewers{{.frame_seconds = 0.1}};
  std::map<const VideoViewers::Writer*, std::vector<int>> ticks;
  int next_tick = 0;
};

TEST_F(VideoViewersTest, ANewcomerAsksForAKeyFrameAndGetsNothingBeforeIt) {
  const auto* first = Join();
  Play("Kp", {first});
  EXPECT_FALSE(viewers.WantKeyFrame());
  const auto* second = Join();
  EXPECT_TRUE(viewers.WantKeyFrame());
  Play("pKp", {first, second});
  EXPECT_FALSE(viewers.WantKeyFrame());
  EXPECT_THAT(ticks[first], ElementsAre(0, 1, 2, 3, 4));
  EXPECT_THAT(ticks[second], ElementsAre(3, 4));
}

TEST_F(VideoViewersTest, AShortPauseLosesNothingAndALongOneSkipsToARegularKeyFrame) {
  const auto* quick = Join();
  const auto* slow = Join();
  Play("Kppp", {quick});
  Play("p", {quick, slow});
  EXPECT_THAT(ticks[slow], ElementsAre(0, 1, 2, 3, 4));
  Play("pppppppKp", {quick});
  Play("p", {quick, slow});
  EXPECT_FALSE(viewers.WantKeyFrame());
  Play("Kp", {quick, slow});
  EXPECT_THAT(ticks[slow], ElementsAre(0, 1, 2, 3, 4, 5, 15, 16));
  EXPECT_EQ(ticks[quick].size(), 17U);
}

TEST_F(VideoViewersTest, NothingIsMadeWhileNobodyReads) {
  const auto* only = Join();
  Play("Kpppppp", {});
  EXPECT_FALSE(viewers.WantFrames());
  viewers.SetReady(only);
  EXPECT_TRUE(viewers.WantFrames());
  EXPECT_TRUE(viewers.WantKeyFrame());
}

TEST(VideoTimelineTest, KeepsUpWithSlowFramesAndLeavesOutAStall) {
  const auto periods_after = [](const std::vector<int>& waits) {
    VideoTimeline timeline(50ms);
    VideoTimeline::Clock::time_point time;
    std::vector<int> periods;
    periods.reserve(waits.size());
    for (const int wait : waits) periods.push_back(timeline.PeriodsUntil(time += wait * 1ms));
    return periods;
  };
  EXPECT_THAT(periods_after({0, 40, 60, 50}), ElementsAre(1, 1, 1, 1));
  EXPECT_THAT(periods_after({0, 70, 70, 70, 70, 70}), ElementsAre(1, 1, 2, 1, 2, 1));
  EXPECT_THAT(periods_after({0, 50, 3000, 50}), ElementsAre(1, 1, 1, 1));
  EXPECT_THAT(periods_after({0, 500, 500, 500}), ElementsAre(1, 1, 10, 10));
}

TEST(VideoStreamTest, AStillWorldIsEncodedAgainWithoutDrawing) {
  PicturesFixture fixture;
  const auto stream = fixture.Stream("format: FORMAT_H264 width: 32 fps: 60");
  for (int i = 0; i < 5; ++i) EXPECT_FALSE(stream->Take().data().empty());
  EXPECT_EQ(fixture.draws(), 1U);
}

TEST(VideoStreamTest, ANewcomerDoesNotWaitForASlowStreamsNextFrame) {
  PicturesFixture fixture;
  const std::string request = "format: FORMAT_H264 width: 32 fps: 0.001";
  const auto first = fixture.Stream(request);
  EXPECT_TRUE(first->Take().key_frame());
  EXPECT_TRUE(fixture.Stream(request)->Take().key_frame());
}

// A frame holds the encoder until it is delivered, so a writer that blocks holds it too.
TEST(VideoStreamTest, TheNextFrameIsDrawnWhileOneHoldsTheEncoder) {
  class BlockingWriter final : public StreamWriter<v1::Picture> {
   public:
    void Listen(Listener /*listener*/) override {}
    bool ready() const override { return true; }
    bool Send(v1::Picture /*picture*/) override {
      released.Await([](bool value) { return value; });
      return true;
    }
    void Close(const absl::Status& /*status*/) override {}
    void Abort() override {}

    Watched<bool> released{};
  };

  PicturesFixture fixture({}, /*render_threads=*/2);
  const auto writer = std::make_shared<BlockingWriter>();
  fixture.pictures.Stream(
      Parse<v1::SnapshotRequest>(
          "world: 'w' format: FORMAT_H264 width: 32 orbit_degrees_per_second: 9"),
      {}, writer);
  fixture.AwaitDraws(2);
  writer->released.Use([](bool& value) { value = true; });
}

TEST(VideoClipTest, OtherPicturesPassALongOne) {
  PicturesFixture fixture;
  std::stop_source stop;
  std::promise<absl::Status> outcome;
  fixture.pictures.Snapshot(
      Parse<v1::SnapshotRequest>(
          "world: 'w' format: FORMAT_MP4 quality: QUALITY_FAST seconds: 120"),
      {}, {.stop = stop.get_token()},
      [&](const absl::StatusOr<v1::Picture>& clip) { outcome.set_value(clip.status()); });
  fixture.AwaitDraws(2);
  EXPECT_OK(fixture.Snapshot("width: 32 quality: QUALITY_FAST"));
  stop.request_stop();
  EXPECT_TRUE(absl::IsCancelled(outcome.get_future().get()));
}

}  // namespace
}  // namespace orrery::server
