// Clips from other files, on skeletons that are no humanoids.

#include "assets/export/glb.h"
#include "sim/model/compile/compile.h"
#include "tests/assets/import/gltf/file/gltf_file.h"
#include "tests/assets/import/support/samples.h"
#include "tests/fixtures/arm.h"
#include "tests/support/matchers.h"

namespace orrery::assets {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// The glTF arm, with a fifth clip.
ImportResult ArmWithClipFile(const std::string& name, const Replacements& replacements = {}) {
  return ImportModel({.bytes = ExportGlb(*ArmModel()).value(),
                      .clip_files = {{name, Sample(name, replacements), "added"}}});
}

void ExpectBend(const ImportResult& result) {
  ASSERT_OK(result);
  EXPECT_THAT(HandAt(**result, 0, "added"), IsNear(glm::dvec3(0, 2, 0), 1e-3));
  EXPECT_THAT(HandAt(**result, 1, "added"), IsNear(glm::dvec3(-1, 1, 0), 1e-3));
}

TEST(ClipFiles, PlayOnTheSameSkeletonFromAnyFormat) {
  for (const char* name : {"arm.x", "arm.bvh"}) {
    SCOPED_TRACE(name);
    ASSERT_OK_AND_ASSIGN(const auto model, ArmWithClipFile(name));
    ExpectBend(model);
    EXPECT_THAT(model->warnings, testing::IsEmpty());
    EXPECT_EQ(model->meshes.size(), 1);
  }
  ExpectBend(ImportModel(
      {.bytes = Sample("arm.fbx"), .clip_files = {{"arm.dae", Sample("arm.dae"), "added"}}}));
}

TEST(ClipFiles, WhoseJointsHaveOtherAxesAreCarriedOverInModelSpace) {
  // Its bones lie along their joints' +Z, and the model's along +Y.
  ASSERT_OK_AND_ASSIGN(const auto model, ArmWithClipFile("arm.fbx"));
  ExpectBend(model);
  EXPECT_THAT(model->warnings, testing::IsEmpty());
}

TEST(ClipFiles, FollowAJointMap) {
  const auto with = [](std::map<std::string, std::string> joint_map) {
    const std::string file = Sample("arm.x", {{"elbow", "knee"}});
    return ImportModel({.bytes = ExportGlb(*ArmModel()).value(),
                        .clip_files = {{"arm.x", file, "added", std::move(joint_map)}}});
  };
  ExpectBend(with({{"knee", "elbow"}}));
  EXPECT_THAT(with({{"shin", "elbow"}}), FailsWith("BAD_JOINT_MAP", "of the clip file"));
  EXPECT_THAT(with({{"knee", "wrist"}}), FailsWith("BAD_JOINT_MAP", "of the model"));
  EXPECT_THAT(with({{"knee", "elbow"}, {"hand", "elbow"}}), FailsWith("BAD_JOINT_MAP", "only one"));
}

TEST(ClipFiles, MayBeDirectXAnimationAlone) {
  const std::string whole = Sample("arm.x");
  const std::string text =
      whole.substr(0, whole.find("Frame shoulder")) + whole.substr(whole.find("AnimationSet"));

  // The same in binary tokens.
  const auto word = [](uint16_t token) { return BytesOf(std::vector{token}); };
  const auto count = [](size_t n) { return BytesOf(std::vector{static_cast<uint32_t>(n)}); };
  const auto name = [&](const std::string& s) { return word(1) + count(s.size()) + s; };
  const auto braces = [&](const std::string& inside) { return word(10) + inside + word(11); };
  const auto integers = [&](const std::vector<uint32_t>& v) {
    return word(6) + count(v.size()) + BytesOf(v);
  };
  const auto floats = [&](const std::vector<float>& v) {
    return word(7) + count(v.size()) + BytesOf(v);
  };
  const std::string keys = integers({0, 2, 0, 4}) + floats({1, 0, 0, 0}) + integers({30, 4}) +
                           floats({0.7071068F, 0, 0, -0.7071068F});
  const std::string binary =
      "xof 0303bin 0032" + name("AnimTicksPerSecond") + braces(integers({30})) +
      name("AnimationSet") + name("bend") +
      braces(name("Animation") +
             braces(braces(name("elbow")) + name("AnimationKey") + braces(keys)));

  for (const std::string& file : {text, binary}) {
    ExpectBend(ImportModel({.bytes = whole, .clip_files = {{"bend.x", file, "added"}}}));
  }
}

TEST(ClipFiles, FindAJointThatSharesItsNameWithAMesh) {
  // The mesh's frame comes first, and has the joint's name.
  const std::string whole = Sample("arm.x", {{"Frame ribbon", "Frame elbow"}});
  const size_t joints = whole.find("Frame shoulder");
  const size_t mesh = whole.rfind("Frame elbow");
  const size_t clip = whole.find("AnimationSet");
  const std::string file = whole.substr(0, joints) + whole.substr(mesh, clip - mesh) +
                           whole.substr(joints, mesh - joints) + whole.substr(clip);
  ASSERT_OK_AND_ASSIGN(const auto model, ImportModel({.bytes = file}));
  EXPECT_THAT(HandAt(*model, 1), IsNear(glm::dvec3(-1, 1, 0), 1e-3));

  // An export gives the joint the name "elbow.1".
  for (const std::string& bytes : {file, ExportGlb(*model).value()}) {
    ExpectBend(
        ImportModel({.bytes = bytes, .clip_files = {{"arm.bvh", Sample("arm.bvh"), "added"}}}));
  }
}

// Blender puts a skeleton under a node that is turned about X and scaled to centimetres.
TEST(ClipFiles, PlayUnderAnArmatureThatTheFileLacksOrHasInOtherAxes) {
  const auto under = [](Asset asset, const NodeTransform& armature) {
    const NodeTransform undo{.rotation = glm::conjugate(armature.rotation)};
    for (Asset::Node& node : asset.nodes) node.rest.position /= armature.scale;
    asset.nodes[0].rest = undo * asset.nodes[0].rest;
    asset.nodes[0].parent = static_cast<int>(asset.nodes.size());
    asset.nodes.push_back({.name = "Armature", .rest = armature});
    return asset;
  };
  const auto glb = [](Asset asset) {
    return ExportGlb(*CompileModel(std::move(asset)).value()).value();
  };
  const Asset figure = {.nodes = {{.name = "Hips", .rest = {{0, 1, 0}}},
                                  {.name = "hand", .parent = 0, .rest = {{0, 0.6F, 0}}}}};
  const NodeTransform armature{.rotation = glm::angleAxis(glm::radians(90.0F), glm::vec3(1, 0, 0)),
                               .scale = glm::vec3(0.01F)};
  const Asset model = under(figure, armature);

  // The hips go a metre forward and turn a quarter about Z.
  const auto moving = [](Asset asset, const NodeTransform& into) {
    const NodeTransform end =
        into * NodeTransform{{0, 1, 1}, glm::angleAxis(glm::radians(90.0F), glm::vec3(0, 0, 1))};
    const auto& [p, q, scale] = asset.nodes[0].rest;
    asset.clips = {
        {.tracks = {{.times = {0, 1},
                     .values = {p.x, p.y, p.z, end.position.x, end.position.y, end.position.z}},
                    {.property = Track::Property::kRotation,
                     .times = {0, 1},
                     .values = {q.x, q.y, q.z, q.w, end.rotation.x, end.rotation.y, end.rotation.z,
                                end.rotation.w}}}}};
    return asset;
  };
  const NodeTransform into_armature{.rotation = glm::conjugate(armature.rotation),
                                    .scale = glm::vec3(100)};
  Asset stripped = moving(model, into_armature);
  stripped.nodes[0].parent = kNone;
  stripped.nodes.pop_back();
  for (const Asset& file : {moving(figure, {}), moving(under(figure, {}), {}),
                            moving(model, into_armature), stripped}) {
    ASSERT_OK_AND_ASSIGN(
        const auto result,
        ImportModel({.bytes = glb(model), .clip_files = {{"", glb(file), "added"}}}));
    EXPECT_THAT(HandAt(*result, 0, "added"), IsNear(glm::dvec3(0, 1.6, 0), 1e-4));
    EXPECT_THAT(HandAt(*result, 1, "added"), IsNear(glm::dvec3(-0.6, 1, 1), 1e-4));
    EXPECT_THAT(result->warnings, testing::ElementsAre(testing::HasSubstr("nothing to draw")));
  }
}

TEST(ClipFiles, MatchWithoutNamespaceOrCase) {
  ExpectBend(ArmWithClipFile("arm.bvh", {{"elbow", "mixamorig:Elbow"}}));
}

TEST(ClipFiles, TakeTheFilesNameInPlaceOfAToolsDefault) {
  const std::string take = Sample("arm.fbx", {{"AnimStack::bend", "AnimStack::mixamo.com"}});
  ASSERT_OK_AND_ASSIGN(const auto model, ImportModel({.bytes = Sample("arm.fbx"),
                                                      .clip_files = {{"moves/Wave.fbx", take}}}));
  EXPECT_THAT(HandAt(*model, 1, "Wave"), IsNear(glm::dvec3(-1, 1, 0), 1e-3));
}

TEST(ClipFiles, OfAnotherSkeletonAreWarnedOfOrRefused) {
  const auto warnings = [](const Replacements& change) {
    return ArmWithClipFile("arm.bvh", change).value()->warnings;
  };
  EXPECT_THAT(warnings({{"hand", "claw"}}), ElementsAre(HasSubstr("\"claw\"")));
  EXPECT_THAT(warnings({{"0.0 100.0 0.0", "100.0 0.0 0.0"}}),
              ElementsAre(HasSubstr("poses may be wrong")));
  EXPECT_THAT(ArmWithClipFile("arm.x", {{"elbow", "knee"}}),
              FailsWith("SKELETON_MISMATCH", "knee"));
  EXPECT_THAT(ArmWithClipFile("arm.obj"), FailsWith("NO_CLIPS", "arm.obj"));
}

}  // namespace
}  // namespace orrery::assets
