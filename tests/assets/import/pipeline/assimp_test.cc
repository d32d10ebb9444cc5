// DirectX, Collada and OBJ.

#include <zlib.h>

#include "tests/assets/import/support/samples.h"
#include "tests/support/matchers.h"

namespace orrery::assets {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// As one MSZIP block.
std::string CompressedDirectX(const std::string& text) {
  const std::string body = text.substr(16);
  Bytef packed[4096];
  uLongf size = sizeof packed;
  compress(packed, &size, reinterpret_cast<const Bytef*>(body.data()), body.size());
  const std::string deflated(reinterpret_cast<const char*>(packed) + 2, size - 6);  // No wrapper.
  const std::array<uint16_t, 4> sizes = {static_cast<uint16_t>(text.size()), 0,
                                         static_cast<uint16_t>(body.size()),
                                         static_cast<uint16_t>(deflated.size() + 2)};
  return "xof 0303tzip0032" + std::string(reinterpret_cast<const char*>(sizes.data()), 8) + "CK" +
         deflated;
}

TEST(DirectX, IsMirroredIntoOurAxes) { ExpectTheArm(ImportSample("arm.x")); }

TEST(DirectX, MayBeCompressed) {
  const std::string file = CompressedDirectX(Sample("arm.x"));
  ExpectTheArm(ImportWhole("arm.x", file));
  EXPECT_THAT(ImportWhole("arm.x", file.substr(0, 200)), FailsWith("INVALID_MODEL", "cut short"));
}

TEST(DirectX, MayBeMinifiedAndItsErrorsStayShort) {
  Replacements minify = {{"// The keys are w, x, y, z of the inverse rotation.", ""},
                         {"\n", ""},
                         {"  ", ""},
                         {", ", ","},
                         {"; ", ";"},
                         {" {", "{"}};
  ExpectTheArm(ImportSample("arm.x", minify));
  minify.emplace_back("Mesh{6;", "Mesh{60;");
  const absl::Status error = ImportSample("arm.x", minify).status();
  EXPECT_THAT(error, FailsWith("INVALID_MODEL", "DirectX"));
  EXPECT_LT(error.message().size(), 200);
}

TEST(DirectX, WithoutATickRateSaysWhatItAssumes) {
  for (const char* rate : {"", "AnimTicksPerSecond { 0; }"}) {
    for (const std::string ticks : {"25", "4800"}) {
      ASSERT_OK_AND_ASSIGN(
          const auto model,
          ImportSample("arm.x", {{"AnimTicksPerSecond { 30; }", rate}, {"30;", ticks + ";"}}));
      EXPECT_NEAR(model->rig.clips.at(0).duration, 1, 1e-6);
      EXPECT_THAT(model->warnings, ElementsAre(HasSubstr(ticks + " are assumed")));
    }
  }
}

TEST(DirectX, PlacesAMeshThatAFrameOnlyRefersTo) {
  ExpectTheArm(
      ImportSample("arm.x", {{"Frame ribbon {\n  Mesh {", "Mesh strip {"},
                             {"}\n\nAnimationSet", "Frame ribbon { {strip} } AnimationSet"}}));
}

TEST(Collada, IsBroughtToOurAxesAndUnits) { ExpectTheArm(ImportSample("arm.dae")); }

TEST(Collada, AnimatesNodesWhoseNamesRepeatOrAreMissing) {
  for (const char* name : {R"(name="shoulder")", ""}) {
    ExpectTheArm(ImportSample("arm.dae", {{R"(name="elbow")", name}}));
  }
}

TEST(Collada, NamesTheLineWhereItIsDamaged) {
  EXPECT_THAT(ImportSample("arm.dae", {{"</up_axis>", "</up>"}}),
              FailsWith("INVALID_MODEL", "line 3"));
}

TEST(Collada, BindsASkinToItsOwnSkeleton) {
  ExpectTheArm(
      ImportSample("arm.dae", {{R"(<visual_scene id="scene">)", R"(<visual_scene id="scene">
    <node id="other0" sid="joint0"><translate>500 0 0</translate><node id="other1" sid="joint1"/></node>)"}}));
}

TEST(Collada, TakesATargetByItsIndex) {
  ExpectTheArm(ImportSample("arm.dae", {{"turn.ANGLE", "turn(3)"}}));
  ASSERT_OK_AND_ASSIGN(const auto model, ImportSample("arm.dae", {{"turn.ANGLE", "place(2)"}}));
  EXPECT_THAT(HandAt(*model, 1), IsNear(glm::dvec3(0, 1.9, 0), 1e-3));
}

TEST(Collada, WarnsOfSkinsThatItCannotFollow) {
  const std::pair<Replacements, const char*> cases[] = {
      {{{"<v>0", "<v>-1"}}, "no joint"},
      {{{"</visual_scene>", R"(<node><instance_controller url="#skin"><skeleton>#node1</skeleton>
                               </instance_controller></node></visual_scene>)"}},
       "several skeletons"}};
  for (const auto& [change, warning] : cases) {
    EXPECT_THAT(ImportSample("arm.dae", change).value()->warnings,
                testing::Contains(HasSubstr(warning)));
  }
}

TEST(Collada, CutsClipsOutOfOneAnimation) {
  ASSERT_OK_AND_ASSIGN(const auto model, ImportSample("arm.dae", {{"<library_visual_scenes>", R"(
    <library_animation_clips>
      <animation_clip id="early" start="0" end="0.25"><instance_animation url="#bend"/></animation_clip>
      <animation_clip id="late" start="0.5" end="1"><instance_animation url="#bend"/></animation_clip>
    </library_animation_clips><library_visual_scenes>)"}}));
  ASSERT_EQ(model->rig.clips.size(), 2);
  EXPECT_EQ(model->rig.clips[0].duration, 0.25);
  EXPECT_THAT(HandAt(*model, 0, "late"), IsNear(glm::dvec3(-0.7071, 1.7071, 0), 1e-3));
}

TEST(Collada, WarnsOfCurvesThatItStraightens) {
  ASSERT_OK_AND_ASSIGN(const auto model, ImportSample("arm.dae", {{"LINEAR", "BEZIER"}}));
  EXPECT_THAT(model->warnings, ElementsAre(HasSubstr("BEZIER")));
}

TEST(Obj, HasItsMaterialsOrSaysWhichAreMissing) {
  ASSERT_OK_AND_ASSIGN(const auto model, ImportSample("arm.obj"));
  EXPECT_THAT(model->warnings, testing::IsEmpty());
  EXPECT_EQ(model->images.size(), 1);
  EXPECT_THAT(model->rig.box.max, IsNear(glm::dvec3(0.1, 2, 0.5), 1e-3));

  ASSERT_OK_AND_ASSIGN(const auto alone, ImportModel({.bytes = Sample("arm.obj")}));
  EXPECT_THAT(alone->warnings, ElementsAre(HasSubstr("\"arm.mtl\" is missing")));
}

TEST(Obj, TakesCommentsAfterNumbers) {
  ASSERT_OK_AND_ASSIGN(const auto model,
                       ImportSample("arm.obj", {{"0.5\n", "0.5 # 1 2 3\n"}, {"5/2", "5/2 # top"}}));
  EXPECT_EQ(model->meshes.at(0).primitives.at(0).indices.size(), 12);
  EXPECT_THAT(model->meshes[0].primitives[0].colors, testing::IsEmpty());
}

TEST(Obj, CoversAConcavePolygonAndNoMore) {
  ASSERT_OK_AND_ASSIGN(const auto model,
                       ImportModel({.bytes = "v 0 0 0\nv 2 1 0\nv 4 0 0\nv 2 3 0\nf 1 2 3 4\n"}));
  const Primitive& dart = model->meshes.at(0).primitives.at(0);
  float area = 0;
  for (size_t i = 0; i < dart.indices.size(); i += 3) {
    const auto corner = [&](int k) { return dart.positions[dart.indices[i + k]]; };
    area += glm::length(glm::cross(corner(1) - corner(0), corner(2) - corner(0))) / 2;
  }
  EXPECT_EQ(area, 4);
}

}  // namespace
}  // namespace orrery::assets
