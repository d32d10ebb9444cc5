#include "server/host/pictures/render_queue.h"

#include <absl/strings/str_cat.h>

#include "tests/server/host/pictures/studio.h"

namespace orrery::server {
namespace {

using testing::ElementsAre;

// A thumbnail that can be told from others by its width.
std::string Wide(int width, const char* more = "") {
  return absl::StrCat("shading: SHADING_UNLIT height: 8 width: ", width, " ", more);
}

std::vector<int> WidthsDrawn(const Studio& studio) {
  return studio.gate->Use([](const Gate& gate) {
    std::vector<int> widths;
    widths.reserve(gate.lists.size());
    for (const render::DrawList& list : gate.lists) widths.push_back(list.width);
    return widths;
  });
}

// Keeps the renderer busy with a picture 1 pixel wide, until the gate is opened.
Studio::Answer Occupy(Studio& studio, const Caller& caller = {}) {
  studio.Shut(true);
  Studio::Answer answer = studio.AskThumbnail(Wide(1), caller);
  studio.AwaitDraws(1);
  return answer;
}

TEST(RenderQueueTest, CallersTakeTurnsAndTheGreediestIsRefused) {
  Studio studio({.queue = {.max_waiting = 4}});
  Occupy(studio);
  std::vector<Studio::Answer> greedy;
  for (int width = 10; width < 15; ++width) {
    greedy.push_back(studio.AskThumbnail(Wide(width), {"greedy"}));
  }
  const absl::Status refusal = greedy[4].get().status();
  EXPECT_TRUE(absl::IsResourceExhausted(refusal));
  EXPECT_THAT(refusal, FailsWith("RENDER_QUEUE_FULL", "--max-render-queue"));
  Studio::Answer modest = studio.AskThumbnail(Wide(20), {"modest"});
  EXPECT_THAT(greedy[3].get(), FailsWith("RENDER_QUEUE_FULL", ""));

  studio.Shut(false);
  EXPECT_OK(modest.get());
  EXPECT_OK(greedy[2].get());
  EXPECT_THAT(WidthsDrawn(studio), ElementsAre(1, 10, 20, 11, 12));
}

TEST(RenderQueueTest, ALongPictureLetsOthersPassAndEqualOnesAreDrawnOnce) {
  Studio studio;
  Occupy(studio);
  Studio::Answer sheet = studio.AskThumbnail(Wide(10, "frames: 3"));
  Studio::Answer still = studio.AskThumbnail(Wide(20));
  Studio::Answer same = studio.AskThumbnail(Wide(20));
  studio.Shut(false);
  EXPECT_OK(sheet.get());
  EXPECT_EQ(still.get()->data(), same.get()->data());
  EXPECT_THAT(WidthsDrawn(studio), ElementsAre(1, 10, 20, 10, 10));
}

TEST(RenderQueueTest, CancelledAndLateJobsAreAnsweredAndNotDrawn) {
  Studio studio({.queue = {.max_waiting = 2}});
  std::stop_source cancel;
  Studio::Answer running = Occupy(studio, {.stop = cancel.get_token()});
  Studio::Answer waiting = studio.AskThumbnail(Wide(10), {.stop = cancel.get_token()});
  Studio::Answer late =
      studio.AskThumbnail(Wide(11), {.deadline = std::chrono::steady_clock::now()});
  cancel.request_stop();
  EXPECT_TRUE(absl::IsCancelled(running.get().status()));
  EXPECT_TRUE(absl::IsCancelled(waiting.get().status()));
  EXPECT_TRUE(absl::IsDeadlineExceeded(late.get().status()));
  EXPECT_TRUE(absl::IsCancelled(
      studio.AskThumbnail(Wide(12), {.stop = cancel.get_token()}).get().status()));

  studio.AskThumbnail(Wide(20));
  Studio::Answer last = studio.AskThumbnail(Wide(21));
  studio.Shut(false);
  EXPECT_OK(last.get());
  EXPECT_THAT(WidthsDrawn(studio), ElementsAre(1, 20, 21));
}

TEST(RenderQueueTest, AStuckRendererShowsInHealthWhileWorldsGoOn) {
  Studio studio({.queue = {.stuck_after = std::chrono::milliseconds(200)}});
  EXPECT_OK(studio.pictures.Health());
  EXPECT_THAT(Occupy(studio).get(), FailsWith("RENDERER_STUCK", "--render-stuck-seconds"));
  EXPECT_THAT(studio.pictures.Health(), FailsWith("RENDERER_STUCK", ""));
  EXPECT_THAT(studio.Snapshot(""), FailsWith("RENDERER_STUCK", ""));
  studio.Apply({Spawn{.name = "a", .model = "arm"}});

  studio.Shut(false);
  while (!studio.pictures.Health().ok()) std::this_thread::yield();
}

TEST(RenderQueueTest, StopAnswersEveryJobAndLeavesAStuckThreadBehind) {
  const auto released = std::make_shared<std::promise<void>>();
  const auto queue = RenderQueue::Start({.threads = 1, .stuck_after = {}, .niceness = 0});
  std::promise<absl::Status> answer;
  queue->Submit(
      "test", {},
      [released](const Easel&, const std::stop_token&) -> RenderQueue::Progress {
        released->get_future().wait();  // For as long as the program runs.
        return std::nullopt;
      },
      [&](const absl::StatusOr<v1::Picture>& picture) { answer.set_value(picture.status()); });
  while (queue->Health().ok()) std::this_thread::yield();
  queue->Stop();
  EXPECT_TRUE(absl::IsUnavailable(answer.get_future().get()));
}

TEST(RenderQueueTest, WithoutARendererEveryPictureSaysWhy) {
  Studio studio({.queue = {.renderer = {.device = "99"}}});
  EXPECT_THAT(studio.pictures.Health(), FailsWith("NO_RENDERER", "99"));
  EXPECT_THAT(studio.Thumbnail(""), FailsWith("NO_RENDERER", "99"));
  EXPECT_THAT(studio.Snapshot(""), FailsWith("NO_RENDERER", "99"));
  EXPECT_TRUE(absl::IsUnavailable(studio.Stream("")->AwaitEnd()));
}

}  // namespace
}  // namespace orrery::server
