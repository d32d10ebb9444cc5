// The render queue and the device.

#include <absl/strings/str_cat.h>
#include <sys/resource.h>

#include <filesystem>
#include <fstream>
#include <list>

#include "tests/e2e/pictures/picture_server.h"

namespace orrery {
namespace {

using testing::HasSubstr;

constexpr char kTiny[] = "/v1/worlds/w/snapshot.png?width=16";

// Thousands of walkers in each of many frames: it would outlast any test.
v1::SnapshotRequest Endless() {
  return FromJson<v1::SnapshotRequest>(R"({"world": "demo", "width": 64, "frames": 8000})");
}

const std::vector<std::string> kOneAtATime = {
    "--demo", "--render-threads", "1", "--max-render-queue", "1", "--max-picture-frames", "8000"};

TEST(ServingTest, AFullQueueRefusesUntilItsCallersCancel) {
  const PictureServer server(kOneAtATime);
  std::list<rpc::Answers<v1::Picture>> calls;
  HttpResponse response;
  while (response.status != 429 && calls.size() < 1000) {
    calls.push_back(server.caller().Watch<v1::Picture>("Snapshot", Endless()));
    response = server.Get(kTiny);
  }
  ExpectRefusal(response, 429, "RENDER_QUEUE_FULL");
  EXPECT_EQ(response.Header("retry-after"), "1");
  EXPECT_OK(server.Do("Step", R"({"world": "w"})"));

  for (auto& call : calls) call.Cancel();
  EXPECT_EQ(OnceThereIsRoom(server, {.target = kTiny}).status, 200);
}

TEST(ServingTest, APicturePastItsDeadlineGivesBackItsPlace) {
  const PictureServer server(kOneAtATime);
  for (int late = 0; late < 3;) {
    const absl::Status status =
        server.caller().WithTimeout(0.2).Unary<v1::Picture>("Snapshot", Endless()).status();
    if (absl::IsResourceExhausted(status)) continue;
    ASSERT_TRUE(absl::IsDeadlineExceeded(status)) << status;
    ++late;
    ASSERT_EQ(OnceThereIsRoom(server, {.target = kTiny}).status, 200);
  }
}

TEST(ServingTest, AStuckRendererShowsInHealthWhileWorldsGoOn) {
  const PictureServer server(
      {"--demo", "--render-threads", "1", "--render-stuck-seconds", "0.001"});
  auto large = server.Watch<v1::Picture>("Snapshot", R"({"world": "demo", "width": 2560})");
  HttpResponse ready = server.Get("/readyz");
  for (int i = 0; i < 10'000 && ready.body == "ok\n"; ++i) ready = server.Get("/readyz");
  EXPECT_EQ(ready.status, 200);
  EXPECT_THAT(ready.body, HasSubstr("--render-stuck-seconds"));
  EXPECT_THAT(large.Finish(), FailsWith("RENDERER_STUCK", "--render-stuck-seconds"));
  EXPECT_OK(server.Do("Step", R"({"world": "w"})"));
}

TEST(ServingTest, EveryThreadThatDrawsYieldsToTheTick) {
  TestServer server({"--render-device", "software"});
  EXPECT_TRUE(server.process().WaitForErrors("llvmpipe"));
  const pid_t pid = server.process().pid();
  const int lowered = std::min(getpriority(PRIO_PROCESS, pid) + 10, 19);
  int drawing = 0;
  for (const auto& task :
       std::filesystem::directory_iterator(absl::StrCat("/proc/", pid, "/task"))) {
    std::string name;
    std::ifstream(task.path() / "comm") >> name;
    if (name != "render" && !name.starts_with("llvmpipe")) continue;
    ++drawing;
    EXPECT_EQ(getpriority(PRIO_PROCESS, std::stoi(task.path().filename())), lowered) << name;
  }
  EXPECT_GE(drawing, 2);

  Process listing("orrery-server", {"--list-devices"});
  EXPECT_EQ(listing.Wait(), 0);
  EXPECT_THAT(listing.output(), HasSubstr("software, llvmpipe"));
}

TEST(ServingTest, WithoutEglItSaysWhatIsMissingAndServesTheRest) {
  PictureServer server({}, {{"__EGL_VENDOR_LIBRARY_FILENAMES", "/nonexistent.json"}});
  EXPECT_TRUE(server.process().WaitForErrors("libegl-mesa0"));
  server.Apply(R"({"spawn": {"name": "a", "model": "arm", "animation": "bend"}})");
  EXPECT_OK(server.Do("GetPose", R"({"world": "w", "entity": "a"})"));
  EXPECT_EQ(server.Get("/v1/models/arm/model.glb").status, 200);

  EXPECT_THAT(server.Do("Snapshot", R"({"world": "w"})"), FailsWith("NO_RENDERER", "libegl-mesa0"));
  for (const char* url : {"/v1/models/arm/thumbnail.png", "/v1/worlds/w/stream.mjpeg"}) {
    ExpectRefusal(server.Get(url), 503, "NO_RENDERER");
  }
  const HttpResponse ready = server.Get("/readyz");
  EXPECT_EQ(ready.status, 200);
  EXPECT_THAT(ready.body, HasSubstr("libegl-mesa0"));
}

}  // namespace
}  // namespace orrery
