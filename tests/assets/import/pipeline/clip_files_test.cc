// Clips from other files, matched by joint name.

#include "assets/export/glb.h"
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

TEST(ClipFiles, WhoseJointsHaveOtherAxesAreWarnedOf) {
  // Its bones lie along their joints' +Z, and the model's along +Y.
  EXPECT_THAT(ArmWithClipFile("arm.fbx").value()->warnings,
              ElementsAre(HasSubstr("poses may be wrong")));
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
