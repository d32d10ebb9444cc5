// Devices, lost contexts and memory.

#include "render/gl/renderer.h"

#include <epoxy/egl.h>
#include <malloc.h>

#include <cstdlib>
#include <iostream>
#include <optional>
#include <thread>

#include "tests/render/support/drawing.h"
#include "tests/render/support/props.h"
#include "tests/support/matchers.h"

namespace orrery::render {
namespace {

using ::testing::HasSubstr;

DrawList Showing(const std::shared_ptr<const Model>& model) {
  DrawList list = FrontView();
  AddInstance(list, model);
  return list;
}

bool Shows(Renderer& renderer, const std::shared_ptr<const Model>& model) {
  const absl::StatusOr<Frame> frame = renderer.Draw(Showing(model));
  return frame.ok() && PixelAt(*frame, 32, 32).a == 255 && PixelAt(*frame, 32, 32).r > 100;
}

TEST(DeviceTest, ListsAndChoosesDevices) {
  ASSERT_OK_AND_ASSIGN(const std::vector<Device> devices, ListDevices());
  bool has_gpu = false;
  for (const Device& device : devices) {
    if (!device.problem.empty()) continue;
    has_gpu |= !device.software;
    ASSERT_OK_AND_ASSIGN(const auto renderer,
                         Renderer::Create({.device = std::to_string(device.index)}));
    EXPECT_EQ(Describe(renderer->device()), Describe(device));
    EXPECT_THAT(Describe(device), HasSubstr("OpenGL 4."));
    EXPECT_TRUE(Shows(*renderer, ModelOf(Square())));
  }

  ASSERT_OK_AND_ASSIGN(const auto preferred, Renderer::Create({}));
  EXPECT_EQ(preferred->device().software, !has_gpu);
  EXPECT_EQ(Renderer::Create({.device = "gpu"}).ok(), has_gpu);
  ASSERT_OK_AND_ASSIGN(const auto software, Renderer::Create({.device = "software"}));
  EXPECT_TRUE(software->device().software);
  EXPECT_THAT(Renderer::Create({.device = "99"}),
              FailsWith("NO_RENDER_DEVICE", "--render-device \"99\""));
}

// Creates a renderer in a new process that starts with `variable` set, since the loader and EGL
// read theirs only once.
void ExpectRefusal(const char* variable, const char* value, const char* message) {
  const char* before = std::getenv(variable);
  const std::optional<std::string> saved =
      before != nullptr ? std::optional<std::string>(before) : std::nullopt;
  setenv(variable, value, /*replace=*/1);
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(
      {
        std::cerr << Renderer::Create({.device = "software"}).status();
        std::_Exit(0);
      },
      testing::ExitedWithCode(0), message);
  saved ? setenv(variable, saved->c_str(), /*replace=*/1) : unsetenv(variable);
}

TEST(DeviceDeathTest, WithoutLibEglSaysWhatToInstall) {
  ExpectRefusal("LD_LIBRARY_PATH", ORRERY_BROKEN_EGL_FOLDER,
                "UNAVAILABLE: libEGL.so.1 cannot be loaded.*libegl1");
}

TEST(DeviceDeathTest, WithoutAVendorLibrarySaysWhatToInstall) {
  ExpectRefusal("__EGL_VENDOR_LIBRARY_FILENAMES", "/nonexistent.json",
                "UNAVAILABLE: EGL has no driver.*libegl-mesa0");
}

TEST(DeviceDeathTest, WithoutLlvmpipeSaysWhatToInstall) {
  ExpectRefusal("LIBGL_DRIVERS_PATH", "/nonexistent",
                "UNAVAILABLE: .*driver is missing.*libgl1-mesa-dri");
}

TEST(DeviceTest, LostContextFailsOnePictureAndIsRebuilt) {
  const auto model = ModelOf(Square());
  ASSERT_OK_AND_ASSIGN(const auto bystander, Renderer::Create({}));
  ASSERT_OK_AND_ASSIGN(const auto renderer, Renderer::Create({}));
  ASSERT_TRUE(Shows(*renderer, model));

  // llvmpipe is never reset, so the context is taken away from under the renderer.
  ASSERT_TRUE(eglDestroyContext(eglGetCurrentDisplay(), eglGetCurrentContext()));
  ASSERT_TRUE(Shows(*bystander, model));

  const absl::Status lost = renderer->Draw(Showing(model)).status();
  EXPECT_EQ(lost.code(), absl::StatusCode::kUnavailable);
  EXPECT_THAT(lost, FailsWith("RENDER_CONTEXT_LOST", "again"));
  EXPECT_TRUE(Shows(*renderer, model));
  EXPECT_EQ(renderer->stats().contexts_lost, 1);
  EXPECT_TRUE(Shows(*bystander, model));
}

TEST(DeviceTest, RenderersWorkOnSeveralThreads) {
  const auto model = ModelOf(Ball());
  const auto work = [&] {
    ASSERT_OK_AND_ASSIGN(const auto renderer, Renderer::Create({}));
    for (int i = 0; i < 10; ++i) EXPECT_TRUE(Shows(*renderer, model));
  };
  const std::jthread other(work);
  work();
}

TEST(DeviceTest, RefusesSizesThatItCannotDraw) {
  ASSERT_OK_AND_ASSIGN(const auto renderer, Renderer::Create({}));
  EXPECT_THAT(renderer->Draw({.width = 0}), FailsWith("PICTURE_SIZE", "width"));
  EXPECT_THAT(renderer->Draw({.height = 1 << 20}), FailsWith("PICTURE_SIZE", "1048576"));
  EXPECT_OK(renderer->Draw({.width = 1, .height = 1, .quality = {.samples = 1000}}));
}

TEST(DeviceTest, TheContextIsRobustAndReportsResets) {
  ASSERT_OK_AND_ASSIGN(const auto renderer, Renderer::Create({.device = "software"}));
  GLint flags = 0;
  glGetIntegerv(GL_CONTEXT_FLAGS, &flags);
  EXPECT_NE(flags & GL_CONTEXT_FLAG_ROBUST_ACCESS_BIT, 0);
  GLint strategy = 0;
  glGetIntegerv(GL_RESET_NOTIFICATION_STRATEGY, &strategy);
  EXPECT_EQ(strategy, GL_LOSE_CONTEXT_ON_RESET);
}

// How many uploads each picture takes, if each shows one of the models.
std::vector<int64_t> UploadsFor(Renderer& renderer,
                                const std::vector<std::shared_ptr<const Model>>& models) {
  std::vector<int64_t> uploads;
  for (const auto& model : models) {
    const int64_t before = renderer.stats().model_uploads;
    EXPECT_TRUE(Shows(renderer, model));
    uploads.push_back(renderer.stats().model_uploads - before);
  }
  return uploads;
}

TEST(CacheTest, KeepsTheLatestIdleModelsThatFit) {
  constexpr int64_t kRoomForTwo = 60'000;
  ASSERT_OK_AND_ASSIGN(const auto renderer, Renderer::Create({.max_cache_bytes = kRoomForTwo}));
  const auto a = ModelOf(Ball());
  const auto b = ModelOf(Ball());
  const auto c = ModelOf(Ball());
  const auto huge = ModelOf(Ball(64));
  const auto tiny = ModelOf(Square());
  EXPECT_THAT(UploadsFor(*renderer, {a, b, c, huge, tiny}), testing::Each(1));
  EXPECT_LE(renderer->stats().cache_bytes, kRoomForTwo);
  EXPECT_THAT(UploadsFor(*renderer, {b, c, a, huge}), testing::ElementsAre(0, 0, 1, 1));
}

TEST(CacheTest, ModelsInUseStayHoweverLargeTheyAre) {
  ASSERT_OK_AND_ASSIGN(const auto renderer, Renderer::Create({.max_cache_bytes = 0}));
  const auto a = ModelOf(Ball());
  const auto b = ModelOf(Ball());
  const auto c = ModelOf(Square());
  EXPECT_THAT(UploadsFor(*renderer, {a, a, a}), testing::ElementsAre(1, 0, 0));
  EXPECT_THAT(UploadsFor(*renderer, {b, a, b, a, b, a}), testing::ElementsAre(1, 0, 1, 0, 0, 0));

  // They go once they are no longer drawn.
  UploadsFor(*renderer, std::vector(64, c));
  EXPECT_EQ(renderer->stats().cached_models, 1);
}

TEST(CacheTest, NeitherKeepsNorConfusesModelsThatAreGone) {
  ASSERT_OK_AND_ASSIGN(const auto renderer, Renderer::Create({}));
  for (int i = 0; i < 10; ++i) {
    const float red = i % 2;
    // Not by make_shared, so that the next model is likely to get the same address.
    const std::shared_ptr<const Model> model =
        std::make_unique<Model>(*ModelOf(Square(), {.base_color = {red, 0, 0, 1}, .unlit = true}));
    ASSERT_OK_AND_ASSIGN(const Frame frame, renderer->Draw(Showing(model)));
    EXPECT_EQ(PixelAt(frame, 32, 32).r, 255 * red);
    EXPECT_EQ(model.use_count(), 1);
    EXPECT_EQ(renderer->stats().cached_models, 1);
  }
}

// A software device's buffers come from the same heap.
TEST(MemoryTest, StaysFlatOverFiveThousandFrames) {
  ASSERT_OK_AND_ASSIGN(const auto renderer, Renderer::Create({}));
  Asset asset = AssetOf(Square(), {.base_color_texture = {.image = 0}});
  asset.images = {ImageOf(1, {{255, 0, 0, 255}})};
  std::shared_ptr<const Model> model;
  const auto draw = [&](int frames) {
    for (int i = 0; i < frames; ++i) {
      if (i % 10 == 0) model = Compiled(asset);
      DrawList list = Showing(model);
      AddInstance(list, model, {{1, 0, 1}}).tint.a = 0.5F;
      list.width = list.height = 16 + i / 5 % 20;
      list.output = i % 50 == 49 ? Output::kIds : Output::kColor;
      list.quality = i % 25 == 0 ? Quality::High() : Quality::Fast();
      list.overlays.bounds = i % 2 == 0;
      ASSERT_OK(renderer->Draw(list));
    }
  };
  const auto heap_bytes = [] {
    const struct mallinfo2 heap = mallinfo2();
    return static_cast<int64_t>(heap.uordblks + heap.hblkhd);
  };
  draw(300);
  const int64_t before = heap_bytes();
  draw(5000);
  EXPECT_LT(heap_bytes() - before, 5000 * 32);
}

}  // namespace
}  // namespace orrery::render
