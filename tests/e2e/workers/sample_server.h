#pragma once

#include <absl/strings/str_format.h>

#include "assets/export/glb.h"
#include "orrery/v1/render.pb.h"
#include "sim/model/compile/compile.h"
#include "tests/e2e/harness/readings.h"
#include "tests/e2e/harness/test_worker.h"
#include "tests/fixtures/looks.h"
#include "tests/support/matchers.h"

namespace orrery {

inline const Environment kWithoutEgl = {{"__EGL_VENDOR_LIBRARY_FILENAMES", "/nonexistent.json"}};

// A server with the model "arm", and a paused world "w" that has some of all that a frame can hold.
class SampleServer : public TestServer {
 public:
  static constexpr int kModels = 4;

  // With workers, it could not draw by itself.
  explicit SampleServer(const std::vector<const TestWorker*>& workers,
                        const std::vector<std::string>& flags = {})
      : TestServer(UsingWorkers(workers, flags),
                   workers.empty() ? Environment{{"ORRERY_RENDER_NICE", "0"}} : kWithoutEgl) {
    Asset arm = ArmWithChoices();
    // So that it travels in several chunks.
    arm.images[0] = {
        .width = 1024, .height = 600, .rgba = std::vector<uint8_t>(1024 * 600 * 4, 200)};
    EXPECT_OK(Upload("arm", assets::ExportGlb(*CompileModel(std::move(arm)).value()).value()));
    EXPECT_EQ(
        Send({.method = "PUT", .target = "/v1/environments/a", .body = TwoColorPanorama('r', 'g')})
            .status,
        200);
    EXPECT_OK(Do("CreateWorld", R"({"name": "w", "tickHz": 10, "paused": true})"));
    EXPECT_OK(Do("Apply", R"({"world": "w", "commands": [
      {"spawn": {"name": "a", "model": "arm", "animation": "swing", "label": {"name": true},
                 "variant": "a",
                 "layers": [{"layer": 1, "clip": "flex", "weight": 0.7}],
                 "nodes": [{"node": "hand", "axis": {"y": 1}, "degrees": 40, "overSeconds": 2}],
                 "motions": [{"spin": {"axis": {"y": 1}, "degreesPerSecond": 50}}]}},
      {"spawn": {"name": "b", "model": "box", "parent": "a", "socket": "hand",
                 "tint": {"r": 1, "g": 0.5, "b": 0, "a": 0.5},
                 "transform": {"scale": {"x": 0.2, "y": 0.3, "z": -0.4}}}},
      {"spawn": {"name": "floor", "model": "plane", "solid": true,
                 "transform": {"scale": {"x": 8, "y": 1, "z": 8}}}},
      {"scatter": {"entity": {"name": "w", "model": "walker", "animation": "walk"}, "count": 3,
                   "disc": {"radius": 3}, "randomYaw": true, "randomPhase": true}},
      {"setLighting": {"lighting": {"exposure": 1.2, "fillIntensity": 2, "hazeDistance": 30}}}]})"));
    EXPECT_OK(Do("Step", R"({"world": "w", "ticks": 7})"));
  }

  // `fields` is JSON without its braces.
  absl::StatusOr<v1::Picture> Snapshot(std::string_view fields = R"("width": 32)") const {
    return Call<v1::Picture>("Snapshot", absl::StrFormat(R"({"world": "w", %s})", fields));
  }

  // A sheet that would outlast any test. The server and its workers need kEndlessFlags.
  rpc::Answers<v1::Picture> Endless() const {
    return Watch<v1::Picture>("Snapshot", R"({"world": "w", "width": 8, "frames": 200000})");
  }
};

inline const std::vector<std::string> kEndlessFlags = {"--max-picture-frames", "200000"};

inline double MetricOf(const TestServer& process, const std::string& series) {
  return ReadMetrics(process).at(series);
}

inline double FramesDrawn(const TestServer& process) {
  return MetricOf(process, "orrery_render_seconds_count");
}

}  // namespace orrery
