// Real models against pictures of them made by another renderer.

#include "server/import/pipeline/pipeline.h"
#include "server/import/source/image.h"
#include "sim/anim/edit.h"
#include "sim/anim/posing.h"
#include "tests/conformance/reference/reference.h"
#include "tests/render/support/drawing.h"
#include "tests/support/files.h"
#include "tests/support/matchers.h"

namespace orrery::render {
namespace {

struct Likeness {
  double overlap = 0;     // Of the silhouettes: their intersection over their union.
  double difference = 0;  // The mean, of the colours inside both.
};

Likeness Compare(const std::vector<uint8_t>& a, const std::vector<uint8_t>& b) {
  double in_both = 0;
  double in_either = 0;
  double difference = 0;
  for (size_t i = 0; i < a.size(); i += 4) {
    const int inside = (a[i + 3] > 127) + (b[i + 3] > 127);
    in_either += inside > 0;
    if (inside < 2) continue;
    ++in_both;
    for (size_t channel = i; channel < i + 3; ++channel) {
      difference += std::abs(a[channel] - b[channel]);
    }
  }
  return {in_both / in_either, difference / (3 * in_both)};
}

void ExpectLikeItsPicture(const Reference& reference) {
  const Reference::View& view = *reference.view;
  ASSERT_OK_AND_ASSIGN(const auto model, server::ImportModelFile(reference.model));
  ASSERT_OK_AND_ASSIGN(const Image expected, server::DecodeImage(FileContents(view.unlit_picture)));
  Controller controller;
  if (view.clip) {
    const AnimationPatch patch{.clip = view.clip, .time = view.time, .paused = true};
    ASSERT_OK(Edit(controller, model->rig, patch, 0));
  }

  DrawList list{.width = view.size,
                .height = view.size,
                .camera = Camera::LookingAt(view.eye, view.target),
                .quality = {.shading = Shading::kUnlit}};
  list.camera.fov_degrees = view.fov_degrees;
  list.camera.near = glm::distance(view.eye, view.target) / 100;
  list.camera.far = glm::distance(view.eye, view.target) * 100;
  AddInstance(list, model, {}, PoseOf(model->rig, controller, 0));
  if (getenv("NOLOD")) list.quality.detail_pixels = 0;
  if (getenv("FLIP")) {
    glm::dvec3 m(1, -1, 1);
    list.instances[0].transform.scale = m;
    list.camera.eye *= m;
    list.camera.facing = Facing((view.target - view.eye) * m);
  }
  Frame frame = Draw(list);
  if (getenv("FLIP"))
    for (int y = 0; y < view.size / 2; ++y)
      std::swap_ranges(&frame.rgba[y * view.size * 4], &frame.rgba[(y + 1) * view.size * 4],
                       &frame.rgba[(view.size - 1 - y) * view.size * 4]);

  ASSERT_EQ(frame.rgba.size(), expected.rgba.size());
  const Likeness likeness = Compare(frame.rgba, expected.rgba);
  if (getenv("SHOW"))
    printf("%s %.4f %.2f\n", reference.model.filename().c_str(), likeness.overlap,
           likeness.difference);
  EXPECT_GE(likeness.overlap, 0.95);
  EXPECT_LE(likeness.difference, 8);
}

// One test for all, because starting a device and its shaders costs more than a picture.
TEST(CorpusTest, EveryUnlitPictureMatches) {
  SKIP_WITHOUT_CORPUS();
  int pictures = 0;
  for (const std::filesystem::path& file : ReferenceFiles()) {
    SCOPED_TRACE(file.string());
    const Reference reference = ReadReference(file);
    if (!reference.view) continue;
    ExpectLikeItsPicture(reference);
    ++pictures;
  }
  int on_disk = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(CorpusFolder())) {
    on_disk += entry.path().string().ends_with(".unlit.png");
  }
  EXPECT_EQ(pictures, on_disk);
}

}  // namespace
}  // namespace orrery::render
