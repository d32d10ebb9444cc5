// What workers draw, and how the work is shared out.

#include <future>
#include <list>

#include "tests/e2e/harness/decoded_picture.h"
#include "tests/e2e/workers/sample_server.h"

namespace orrery {
namespace {

TEST(WorkerDrawingTest, EveryKindOfPictureEqualsTheOneDrawnLocally) {
  const TestWorker worker;
  const SampleServer remote({&worker});
  const SampleServer local({});
  const auto expect_same = [&](const char* method, const char* subject, const char* fields) {
    const std::string request = absl::StrFormat(R"({%s, "width": 96, %s})", subject, fields);
    auto theirs = remote.Watch<v1::Picture>(method, request);
    auto ours = local.Watch<v1::Picture>(method, request);
    const std::optional<v1::Picture> got = theirs.Next();
    const std::optional<v1::Picture> wanted = ours.Next();
    ASSERT_TRUE(got) << request << theirs.Finish();
    ASSERT_TRUE(wanted) << request << ours.Finish();
    EXPECT_GT(got->triangles(), 0) << request;
    EXPECT_TRUE(got->SerializeAsString() == wanted->SerializeAsString()) << request;
  };

  for (const char* fields : {
           R"("format": "png")",
           R"("format": "jpeg", "imageQuality": 40, "quality": "fast", "background": "1e90ff")",
           R"("format": "webp", "skeleton": true, "bounds": true, "orthographic": true)",
           R"("frames": 5, "columns": 2, "time": 0.3, "shading": "unlit")",
           R"("output": "depth")",
           R"("output": "ids", "format": "png", "frames": 2)",
       }) {
    expect_same("Thumbnail", R"("model": "arm")", fields);
    expect_same("Snapshot", R"("world": "w")", fields);
  }
  expect_same("Thumbnail", R"("model": "walker")", R"("animated": true, "frames": 4)");
  // Its quality is the default of the worker's device.
  expect_same("StreamFrames", R"("world": "w")", R"("follow": "a")");

  EXPECT_GT(OpaquePixels(DecodePicture(remote.Get("/v1/models/arm/thumbnail.png?width=64").body)),
            100);
  EXPECT_EQ(remote.Get("/readyz").body, "ok\n");
}

TEST(WorkerDrawingTest, AModelIsSentOnceWhoeverAsks) {
  const TestWorker worker;
  const SampleServer one({&worker});
  const SampleServer other({&worker});
  std::vector<std::future<absl::StatusOr<v1::Picture>>> pictures;
  for (const SampleServer* server : {&one, &other, &one, &other, &one, &other}) {
    pictures.push_back(std::async(std::launch::async, [server] { return server->Snapshot(); }));
  }
  for (auto& picture : pictures) EXPECT_OK(picture.get());
  EXPECT_EQ(MetricOf(worker, "orrery_fetched_models_total"), SampleServer::kModels);

  const double sent = MetricOf(one, "orrery_render_sent_bytes_total");
  EXPECT_OK(one.Snapshot());
  EXPECT_THAT(MetricOf(one, "orrery_render_sent_bytes_total") - sent,
              testing::AllOf(testing::Gt(500), testing::Lt(3000)));
}

TEST(WorkerDrawingTest, AModelTooLargeForTheCacheIsSentForEachPicture) {
  const TestWorker worker({"--max-model-cache-bytes", "2MiB"});
  const SampleServer server({&worker});
  for (int again = 0; again < 3; ++again) {
    EXPECT_OK(server.Snapshot(R"("width": 32, "frames": 3)"));
    EXPECT_EQ(MetricOf(worker, "orrery_fetched_models_total"), SampleServer::kModels + again);
    ASSERT_TRUE(AwaitMetric(worker, "orrery_open_calls", 0));
    ASSERT_TRUE(AwaitMetric(worker, "orrery_render_queue", 0));
  }
  EXPECT_THAT(MetricOf(worker, "orrery_fetched_model_bytes"),
              testing::AllOf(testing::Gt(0), testing::Le(2 << 20)));
}

TEST(WorkerDrawingTest, BothWorkersGetWorkAndCancellingEndsIt) {
  const TestWorker one(kEndlessFlags);
  const TestWorker two(kEndlessFlags);
  const SampleServer server({&one, &two}, kEndlessFlags);
  ASSERT_TRUE(AwaitMetric(server, "orrery_render_workers", 2));
  std::list<rpc::Answers<v1::Picture>> sheets;
  for (int i = 0; i < 6; ++i) sheets.push_back(server.Endless());
  // That is more frames at once than a server draws by itself.
  for (const TestWorker* worker : {&one, &two}) {
    EXPECT_TRUE(AwaitMetric(*worker, "orrery_open_calls", 3));
    EXPECT_TRUE(AwaitMetric(*worker, "orrery_render_queue", 3));
  }
  EXPECT_OK(server.Snapshot());

  sheets.clear();
  for (const TestWorker* worker : {&one, &two}) {
    EXPECT_TRUE(AwaitMetric(*worker, "orrery_open_calls", 0));
  }
  EXPECT_TRUE(AwaitMetric(server, "orrery_render_queue", 0));
}

TEST(WorkerDrawingTest, AFullWorkerIsPassedOver) {
  const TestWorker small(
      {"--render-threads", "1", "--max-render-queue", "1", "--max-picture-frames", "200000"});
  const TestWorker spare;
  const SampleServer greedy({&small}, kEndlessFlags);
  const auto first = greedy.Endless();
  const auto second = greedy.Endless();
  ASSERT_TRUE(AwaitMetric(small, "orrery_open_calls", 2));

  const HttpResponse refusal = greedy.Get("/v1/worlds/w/snapshot.png?width=32");
  EXPECT_EQ(refusal.status, 429);
  EXPECT_THAT(refusal.body, testing::HasSubstr("RENDER_QUEUE_FULL"));

  const SampleServer server({&small, &spare});
  ASSERT_TRUE(AwaitMetric(server, "orrery_render_workers", 2));
  for (int i = 0; i < 3; ++i) EXPECT_OK(server.Snapshot());
  EXPECT_EQ(FramesDrawn(spare), 3);
  EXPECT_GT(MetricOf(server, "orrery_render_retries_total"), 0);
}

TEST(WorkerDrawingTest, AWorkersOwnLimitIsNamed) {
  const TestWorker worker({"--max-picture-side", "16"});
  EXPECT_THAT(SampleServer({&worker}).Snapshot(),
              FailsWith("PICTURE_TOO_LARGE",
                        "render worker: width is 32, over the limit of 16 (--max-picture-side)"));
}

}  // namespace
}  // namespace orrery
