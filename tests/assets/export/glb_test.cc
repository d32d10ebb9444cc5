// The Khronos validator sees the same models in ./dev test-gltf.

#include "assets/export/glb.h"

#include "assets/import/gltf/gltf.h"
#include "server/demo/builtin_models.h"
#include "sim/model/compile/compile.h"
#include "sim/model/deform.h"
#include "tests/assets/export/awkward/awkward.h"
#include "tests/conformance/reference/clip_pose.h"
#include "tests/fixtures/arm.h"
#include "tests/support/matchers.h"

namespace orrery::assets {
namespace {

using testing::FieldsAre;

absl::StatusOr<std::shared_ptr<const Model>> RoundTrip(const Model& model) {
  ORRERY_ASSIGN_OR_RETURN(std::string glb, ExportGlb(model));
  ORRERY_ASSIGN_OR_RETURN(Asset asset, ImportGltf(Bundle({{"model.glb", std::move(glb)}})));
  return CompileModel(std::move(asset));
}

void ExpectSamePose(const Model& model, const Model& again, const std::optional<std::string>& clip,
                    double time) {
  SCOPED_TRACE(testing::Message() << clip.value_or("rest") << " at " << time);
  const Pose expected = PoseInClip(model, clip, time);
  const Pose pose = PoseInClip(again, clip, time);
  const double tolerance = 1e-3 * model.rig.sphere.radius + 1e-6;
  for (int node = 0; node < model.rig.skeleton.size(); ++node) {
    ASSERT_OK_AND_ASSIGN(const int twin, again.rig.FindNode(model.rig.skeleton.names[node]));
    EXPECT_THAT(glm::vec3(pose.matrices[twin] * glm::vec4(1)),
                IsNear(glm::vec3(expected.matrices[node] * glm::vec4(1)), tolerance));
  }
  const Box expected_bounds = ExactBounds(model, expected);
  const Box bounds = ExactBounds(again, pose);
  ASSERT_EQ(bounds.empty(), expected_bounds.empty());
  if (bounds.empty()) return;
  EXPECT_THAT(bounds.min, IsNear(expected_bounds.min, tolerance));
  EXPECT_THAT(bounds.max, IsNear(expected_bounds.max, tolerance));
}

void ExpectRoundTrip(const std::string& name, const Model& model) {
  SCOPED_TRACE(name);
  ASSERT_OK_AND_ASSIGN(const auto again, RoundTrip(model));
  ExpectSamePose(model, *again, {}, 0);
  ASSERT_EQ(again->rig.clips.size(), model.rig.clips.size());
  for (size_t i = 0; i < model.rig.clips.size(); ++i) {
    const Clip& clip = model.rig.clips[i];
    EXPECT_EQ(again->rig.clips[i].name, clip.name);
    EXPECT_EQ(again->rig.clips[i].duration, clip.duration);
    for (const double share : {0.0, 0.2, 0.4, 0.75, 1.0}) {
      ExpectSamePose(model, *again, clip.name, share * clip.duration);
    }
  }
}

TEST(ExportGlb, KeepsThePosesOfBuiltinModels) {
  for (const auto& [name, model] : server::BuiltinModels()) ExpectRoundTrip(name, *model);
}

TEST(ExportGlb, KeepsThePosesOfModelsThatBreakGltfRules) {
  for (const auto& [name, model] : AwkwardModels()) ExpectRoundTrip(name, *model);
}

TEST(ExportGlb, KeepsNamesMarkersAndMaterials) {
  Asset arm = ArmAsset();
  arm.nodes[kHand].name = "main \"gauche\" é\n";
  Material& painted = arm.materials.front();
  painted.emissive = {4, 2, 0};
  painted.alpha_mode = AlphaMode::kMask;
  painted.alpha_cutoff = 0.25;
  painted.normal_texture = {0, 1, Wrap::kClamp, Wrap::kMirror, true, true, {1, 2}, 3, {4, 5}};
  ASSERT_OK_AND_ASSIGN(const auto model, CompileModel(arm));
  ASSERT_OK_AND_ASSIGN(const auto again, RoundTrip(*model));

  EXPECT_EQ(again->rig.skeleton.names, model->rig.skeleton.names);
  EXPECT_EQ(again->rig.skeleton.morph_names, model->rig.skeleton.morph_names);
  EXPECT_THAT(again->rig.clips[0].markers, testing::ElementsAre(FieldsAre("half", 0.5)));
  EXPECT_EQ(again->images.at(0).rgba, model->images[0].rgba);
  const Material& material = again->materials.at(0);
  EXPECT_EQ(material.emissive, painted.emissive);
  EXPECT_EQ(material.metallic, painted.metallic);
  EXPECT_EQ(material.alpha_mode, AlphaMode::kMask);
  EXPECT_EQ(material.alpha_cutoff, 0.25);
  EXPECT_THAT(material.normal_texture, FieldsAre(0, 1, Wrap::kClamp, Wrap::kMirror, true, true,
                                                 glm::vec2(1, 2), 3, glm::vec2(4, 5), kNone));
  EXPECT_THAT(again->warnings, testing::IsEmpty());
}

}  // namespace
}  // namespace orrery::assets
