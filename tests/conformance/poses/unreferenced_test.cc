// The files of the corpus that have no reference, held against each other and against common sense.

#include "assets/bundle/zip.h"
#include "assets/import/pipeline/pipeline.h"
#include "sim/model/deform.h"
#include "tests/conformance/reference/clip_pose.h"
#include "tests/support/files.h"
#include "tests/support/matchers.h"

namespace orrery::server {
namespace {

class UnreferencedCorpus : public testing::Test {
 protected:
  void SetUp() override { SKIP_WITHOUT_CORPUS(); }

  static std::shared_ptr<const Model> Load(const std::string& path) {
    return assets::ImportModelFile(CorpusFolder() / path).value();
  }

  static std::string Sausage(const std::string& variant) {
    return "FBX_MayaSausage/maya_game_sausage_" + variant + ".fbx";
  }

  static Box BoxAt(const Model& model, const std::optional<std::string>& clip, double time) {
    return TriangleBounds(model, PoseInClip(model, clip, time));
  }

  static void ExpectSameClip(const Model& model, const Model& expected, const Clip& clip) {
    EXPECT_NEAR(model.rig.clips[model.rig.FindClip(clip.name).value()].duration, clip.duration,
                1e-3);
    for (int step = 0; step <= 8; ++step) {
      const double time = clip.duration * step / 8;
      SCOPED_TRACE(testing::Message() << clip.name << " at " << time);
      const Box box = BoxAt(expected, clip.name, time);
      const double tolerance = 0.01 * glm::length(box.size());
      EXPECT_THAT(BoxAt(model, clip.name, time).min, IsNear(box.min, tolerance));
      EXPECT_THAT(BoxAt(model, clip.name, time).max, IsNear(box.max, tolerance));
    }
  }

  // Every clip moves it, and none tears it apart or crumples it.
  static void ExpectToMoveInOnePiece(const Model& model) {
    const double size = glm::length(BoxAt(model, std::nullopt, 0).size());
    ASSERT_FALSE(model.rig.clips.empty());
    for (const Clip& clip : model.rig.clips) {
      for (int step = 0; step <= 8; ++step) {
        EXPECT_NEAR(glm::length(BoxAt(model, clip.name, clip.duration * step / 8).size()), size,
                    0.4 * size)
            << clip.name;
      }
      if (clip.duration == 0) continue;
      EXPECT_NE(BoxAt(model, clip.name, 0), BoxAt(model, clip.name, clip.duration / 3));
    }
  }
};

TEST_F(UnreferencedCorpus, TheThreeCubesAreAlike) {
  const auto text = Load("X_Cubes/test_cube_text.x");
  for (const char* path : {"X_Cubes/test_cube_binary.x", "X_Cubes/test_cube_compressed.x"}) {
    const auto other = Load(path);
    EXPECT_EQ(other->rig.skeleton.names, text->rig.skeleton.names);
    EXPECT_EQ(other->meshes.at(0).primitives.at(0).indices.size(), 36);
    EXPECT_THAT(other->rig.box.min, IsNear(text->rig.box.min, 1e-4));
    EXPECT_THAT(other->rig.box.max, IsNear(text->rig.box.max, 1e-4));
  }
}

TEST_F(UnreferencedCorpus, CharactersMoveInOnePiece) {
  for (const char* path : {"X_Wuson/Testwuson.X", "X_CoolGuy/testentities_cool_guy.x",
                           "DAE_Cowboy/model.dae", "BVH_Pirouette/pirouette.bvh"}) {
    SCOPED_TRACE(path);
    ExpectToMoveInOnePiece(*Load(path));
  }
}

TEST_F(UnreferencedCorpus, PeopleStandUpright) {
  const auto cowboy = Load("DAE_Cowboy/model.dae");
  const auto dancer = Load("BVH_Pirouette/pirouette.bvh");
  for (const auto& model : {cowboy, dancer}) {
    const glm::dvec3 size = BoxAt(*model, "0", 0).size();
    EXPECT_EQ(MaxComponent(size), size.y);
  }
  EXPECT_NEAR(BoxAt(*dancer, "0", 0).size().y, 1.7, 0.3);
}

TEST_F(UnreferencedCorpus, OnlyGaitsAndDodgesHaveASpeed) {
  for (const char* path : {"KayKitKnight/Knight.glb", "Fox/Fox.glb"}) {
    const auto model = Load(path);
    for (const Clip& clip : model->rig.clips) {
      const bool gait = clip.name.starts_with("Walk") || clip.name.starts_with("Run");
      const bool dodge = clip.name.starts_with("Dodge");
      EXPECT_EQ(clip.motion.speed() > 0, gait || dodge) << clip.name;
      EXPECT_EQ(clip.motion.travels(), dodge) << clip.name;
      if (!gait) continue;
      EXPECT_EQ(clip.motion.velocity.z < 0, clip.name == "Walking_Backwards") << clip.name;
    }
  }
}

// It names a texture that has been renamed since.
TEST_F(UnreferencedCorpus, TheCowboyTakesTheOnlyTextureInItsZip) {
  std::vector<assets::ZipEntry> files;
  for (const std::string name : {"model.dae", "diffuse.png"}) {
    files.push_back({name, FileContents(CorpusFolder() / "DAE_Cowboy" / name)});
  }
  ASSERT_OK_AND_ASSIGN(const auto model,
                       assets::ImportModel({.bytes = assets::WriteZip(files).value()}));
  EXPECT_EQ(model->images.size(), 1);
  EXPECT_THAT(model->warnings, testing::ElementsAre(testing::HasSubstr("is used instead")));
}

TEST_F(UnreferencedCorpus, SeparateTakesPlayAsTheCombinedOnes) {
  assets::ImportRequest request{.bytes = FileContents(CorpusFolder() / Sausage("7500_binary"))};
  for (const std::string take : {"spin", "wiggle", "deform"}) {
    request.clip_files.push_back(
        {.bytes = FileContents(CorpusFolder() / Sausage("7500_binary_" + take)), .name = take});
  }
  ASSERT_OK_AND_ASSIGN(const auto model, assets::ImportModel(request));
  EXPECT_THAT(model->warnings, testing::IsEmpty());
  const auto combined = Load(Sausage("7500_binary_combined"));
  ASSERT_EQ(combined->rig.clips.size(), 3);
  for (const Clip& clip : combined->rig.clips) ExpectSameClip(*model, *combined, clip);
}

TEST_F(UnreferencedCorpus, FbxSixPlaysAsFbxSeven) {
  const auto six = Load(Sausage("6100_binary_combined"));
  const auto seven = Load(Sausage("7500_binary_combined"));
  ASSERT_EQ(six->rig.clips.size(), 3);
  for (const Clip& clip : seven->rig.clips) ExpectSameClip(*six, *seven, clip);
}

}  // namespace
}  // namespace orrery::server
