#include "sim/model/deform.h"
#include "tests/assets/import/support/samples.h"
#include "tests/conformance/reference/clip_pose.h"
#include "tests/support/matchers.h"

namespace orrery::assets {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Bvh, ShowsItsBonesInMetres) {
  ASSERT_OK_AND_ASSIGN(const auto model, ImportSample("arm.bvh"));
  EXPECT_THAT(model->warnings, ElementsAre(HasSubstr("centimetres")));
  EXPECT_EQ(model->rig.clips.at(0).name, "arm");
  EXPECT_EQ(model->rig.clips[0].duration, 1);
  EXPECT_THAT(HandAt(*model, 1), IsNear(glm::dvec3(-1, 1, 0), 1e-3));
  EXPECT_NEAR(TriangleBounds(*model, PoseInClip(*model, "arm", 1)).min.x, -1.1, 1e-3);
}

TEST(Bvh, TakesTheUnitThatMakesAPerson) {
  // One metre in each.
  for (const char* bone : {"1.0", "17.72", "39.37", "1000"}) {
    ASSERT_OK_AND_ASSIGN(const auto model,
                         ImportSample("arm.bvh", {{" 10.0 ", " 0.1 "}, {"100.0", bone}}));
    EXPECT_NEAR(HandAt(*model, 0).y, 2, 1e-3) << bone;
  }
}

TEST(Bvh, TurnsInTheOrderOfItsChannels) {
  Replacements both_turns = {{"90.0 0", "90 90"}};
  EXPECT_THAT(HandAt(*ImportSample("arm.bvh", both_turns).value(), 1),
              IsNear(glm::dvec3(0, 1, 1), 1e-3));
  both_turns.emplace_back("3 Zrotation Xrotation", "3 Xrotation Zrotation");
  EXPECT_THAT(HandAt(*ImportSample("arm.bvh", both_turns).value(), 1),
              IsNear(glm::dvec3(-1, 1, 0), 1e-3));
}

TEST(Bvh, TakesEachToolsSpellings) {
  const Replacements spellings = {{"elbow", "Bip01 L Forearm"}, {"elbow", "shoulder"},
                                  {"elbow\n  {", "elbow{"},     {"End Site", "End site"},
                                  {"End Site", "End tip"},      {"Zrotation", "ZROTATION"},
                                  {"Frames: 3", "Frames:3"},    {".", ","}};
  for (const auto& spelling : spellings) {
    ASSERT_OK_AND_ASSIGN(const auto model, ImportSample("arm.bvh", {spelling}));
    EXPECT_THAT(HandAt(*model, 0.5), IsNear(glm::dvec3(-0.7071, 1.7071, 0), 1e-3))
        << spelling.second;
  }
}

TEST(Bvh, MayEndInPadding) {
  for (const std::string& padding : {std::string("\x1A"), std::string(9, '\0')}) {
    ASSERT_OK_AND_ASSIGN(const auto model, ImportModel({.filename = "arm.bvh",
                                                        .bytes = Sample("arm.bvh") + padding}));
    EXPECT_THAT(HandAt(*model, 1), IsNear(glm::dvec3(-1, 1, 0), 1e-3));
  }
}

TEST(Bvh, MovesByItsPositionChannels) {
  ASSERT_OK_AND_ASSIGN(const auto model,
                       ImportSample("arm.bvh", {{"0 0 0 0 0 0 90", "0 0 300 0 0 0 90"}}));
  EXPECT_THAT(HandAt(*model, 1), IsNear(glm::dvec3(-1, 1, 3), 1e-3));
}

TEST(Bvh, NamesWhatIsWrong) {
  EXPECT_THAT(ImportSample("arm.bvh", {{"Frames: 3", "Frames: 4"}}).value()->warnings,
              testing::Contains(HasSubstr("holds 3")));
  EXPECT_THAT(ImportSample("arm.bvh", {{"45.0", "half"}}), FailsWith("INVALID_MODEL", "line 25"));
  EXPECT_THAT(ImportSample("arm.bvh", {{"90.0 0", "90.0"}}),
              FailsWith("INVALID_MODEL", "end of the file"));
  EXPECT_THAT(ImportSample("arm.bvh", {{"Time: 0.5", "Time: 0"}}),
              FailsWith("INVALID_MODEL", "Frame Time"));
}

}  // namespace
}  // namespace orrery::assets
