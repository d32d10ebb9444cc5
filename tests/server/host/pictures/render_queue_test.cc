#include "server/host/pictures/queue/render_queue.h"

#include <absl/strings/str_cat.h>

#include <set>

#include "tests/server/host/pictures/pictures_fixture.h"

namespace orrery::server {
namespace {

using testing::ElementsAre;

// A thumbnail that can be told from others by its width.
std::string Wide(int width, const char* more = "") {
  return absl::StrCat("shading: SHADING_UNLIT height: 8 width: ", width, " ", more);
}

std::vector<int> WidthsDrawn(const PicturesFixture& fixture) {
  return fixture.gate->Use([](const Gate& gate) {
    std::vector<int> widths;
    widths.reserve(gate.lists.size());
    for (const render::DrawList& list : gate.lists) widths.push_back(list.width);
    return widths;
  });
}

// Keeps the renderer busy with a picture 1 pixel wide, until the gate is opened.
PicturesFixture::Answer Occupy(PicturesFixture& fixture, const Caller& caller = {}) {
  fixture.Shut(true);
  PicturesFixture::Answer answer = fixture.AskThumbnail(Wide(1), caller);
  fixture.AwaitDraws(1);
  return answer;
}

TEST(RenderQueueTest, CallersTakeTurnsAndTheGreediestIsRefused) {
  PicturesFixture fixture({.queue = {.max_waiting = 4}});
  Occupy(fixture);
  std::vector<PicturesFixture::Answer> greedy;
  for (int width = 10; width < 15; ++width) {
    greedy.push_back(fixture.AskThumbnail(Wide(width), {"greedy"}));
  }
  const absl::Status refusal = greedy[4].get().status();
  EXPECT_TRUE(absl::IsResourceExhausted(refusal));
  EXPECT_THAT(refusal, FailsWith("RENDER_QUEUE_FULL", "--max-render-queue"));
  PicturesFixture::Answer modest = fixture.AskThumbnail(Wide(20), {"modest"});
  EXPECT_THAT(greedy[3].get(), FailsWith("RENDER_QUEUE_FULL", ""));

  fixture.Shut(false);
  EXPECT_OK(modest.get());
  EXPECT_OK(greedy[2].get());
  EXPECT_THAT(WidthsDrawn(fixture), ElementsAre(1, 10, 20, 11, 12));
}

TEST(RenderQueueTest, ALongPictureLetsOthersPassAndEqualOnesAreDrawnOnce) {
  PicturesFixture fixture;
  Occupy(fixture);
  PicturesFixture::Answer sheet = fixture.AskThumbnail(Wide(10, "frames: 3"));
  PicturesFixture::Answer still = fixture.AskThumbnail(Wide(20));
  PicturesFixture::Answer same = fixture.AskThumbnail(Wide(20));
  fixture.Shut(false);
  EXPECT_OK(sheet.get());
  EXPECT_EQ(still.get()->data(), same.get()->data());
  EXPECT_THAT(WidthsDrawn(fixture), ElementsAre(1, 10, 20, 10, 10));
}

TEST(RenderQueueTest, AJobOnTheSecondThreadGoesOnAfterTheFirstFallsIdle) {
  struct State {
    int steps = 0;
    int answers = 0;
  };
  const Watched<State> state;
  const auto answer = [&](const absl::StatusOr<v1::Picture>&) {
    state.Use([](State& now) { ++now.answers; });
  };
  const std::shared_ptr<RenderQueue> queue = RenderQueue::Start({.threads = 2});
  const auto still = [&](const RenderBackend&, const std::stop_token&) -> RenderQueue::Progress {
    state.Use([](State& now) { ++now.steps; });
    state.Await([](const State& now) { return now.steps > 1; });
    return v1::Picture();
  };
  const auto sheet = [&](const RenderBackend&, const std::stop_token&) -> RenderQueue::Progress {
    if (state.Use([](State& now) { return ++now.steps; }) > 2) return v1::Picture();
    state.Await([](const State& now) { return now.answers == 1; });
    return std::nullopt;
  };
  queue->Submit("still", {}, still, answer);
  state.Await([](const State& now) { return now.steps == 1; });
  queue->Submit("sheet", {}, sheet, answer);
  state.Await([](const State& now) { return now.answers == 2; });
  queue->Stop();
}

TEST(RenderQueueTest, CancelledAndLateJobsAreAnsweredAndNotDrawn) {
  PicturesFixture fixture({.queue = {.max_waiting = 2}});
  std::stop_source cancel;
  PicturesFixture::Answer running = Occupy(fixture, {.stop = cancel.get_token()});
  PicturesFixture::Answer waiting = fixture.AskThumbnail(Wide(10), {.stop = cancel.get_token()});
  PicturesFixture::Answer late =
      fixture.AskThumbnail(Wide(11), {.deadline = std::chrono::steady_clock::now()});
  cancel.request_stop();
  EXPECT_TRUE(absl::IsCancelled(running.get().status()));
  EXPECT_TRUE(absl::IsCancelled(waiting.get().status()));
  EXPECT_TRUE(absl::IsDeadlineExceeded(late.get().status()));
  EXPECT_TRUE(absl::IsCancelled(
      fixture.AskThumbnail(Wide(12), {.stop = cancel.get_token()}).get().status()));

  fixture.AskThumbnail(Wide(20));
  PicturesFixture::Answer last = fixture.AskThumbnail(Wide(21));
  fixture.Shut(false);
  EXPECT_OK(last.get());
  EXPECT_THAT(WidthsDrawn(fixture), ElementsAre(1, 20, 21));
}

TEST(RenderQueueTest, AStuckRendererShowsInHealthWhileWorldsGoOn) {
  PicturesFixture fixture({.queue = {.stuck_after = std::chrono::milliseconds(200)}});
  EXPECT_OK(fixture.pictures.Health());
  EXPECT_THAT(Occupy(fixture).get(), FailsWith("RENDERER_STUCK", "--render-stuck-seconds"));
  EXPECT_THAT(fixture.pictures.Health(), FailsWith("RENDERER_STUCK", ""));
  EXPECT_THAT(fixture.Snapshot(""), FailsWith("RENDERER_STUCK", ""));
  fixture.Apply({Spawn{.name = "a", .model = "arm"}});

  fixture.Shut(false);
  while (!fixture.pictures.Health().ok()) std::this_thread::yield();
}

TEST(RenderQueueTest, StopAnswersEveryJobAndLeavesAStuckThreadBehind) {
  const auto released = std::make_shared<std::promise<void>>();
  const auto queue = RenderQueue::Start({.threads = 1, .stuck_after = {}, .niceness = 0});
  std::promise<absl::Status> answer;
  queue->Submit(
      "test", {},
      [released](const RenderBackend&, const std::stop_token&) -> RenderQueue::Progress {
        released->get_future().wait();  // For as long as the program runs.
        return std::nullopt;
      },
      [&](const absl::StatusOr<v1::Picture>& picture) { answer.set_value(picture.status()); });
  while (queue->Health().ok()) std::this_thread::yield();
  queue->Stop();
  EXPECT_TRUE(absl::IsUnavailable(answer.get_future().get()));
}

TEST(RenderQueueTest, WithoutARendererEveryPictureSaysWhy) {
  PicturesFixture fixture({.queue = {.renderer = {.device = "99"}}});
  EXPECT_THAT(fixture.pictures.Health(), FailsWith("NO_RENDERER", "99"));
  EXPECT_THAT(fixture.Thumbnail(""), FailsWith("NO_RENDERER", "99"));
  EXPECT_THAT(fixture.Snapshot(""), FailsWith("NO_RENDERER", "99"));
  EXPECT_TRUE(absl::IsUnavailable(fixture.Stream("")->AwaitEnd()));
}

TEST(RenderThreadsTest, JobsShareOneRendererUnlessTheyOverlap) {
  const auto queue = RenderQueue::Start({.threads = 3, .niceness = 0});
  Watched<std::vector<const render::Renderer*>> renderers;
  // Each job lasts until `started` jobs have started.
  const auto submit = [&](size_t started) {
    const auto done = std::make_shared<std::promise<void>>();
    queue->Submit(
        "jobs", {},
        [&, started](const RenderBackend& backend,
                     const std::stop_token&) -> RenderQueue::Progress {
          renderers.Use([&](auto& all) { all.push_back(backend.renderer); });
          renderers.Await([&](const auto& all) { return all.size() >= started; });
          return v1::Picture();
        },
        [done](const absl::StatusOr<v1::Picture>&) { done->set_value(); });
    return done;
  };
  const auto distinct = [&] {
    return renderers.Use([](const auto& all) { return std::set(all.begin(), all.end()).size(); });
  };

  for (int i = 0; i < 6; ++i) submit(0)->get_future().wait();
  EXPECT_EQ(distinct(), 1);
  for (const auto& done : {submit(9), submit(9), submit(9)}) done->get_future().wait();
  EXPECT_EQ(distinct(), 3);
  queue->Stop();
}

}  // namespace
}  // namespace orrery::server
