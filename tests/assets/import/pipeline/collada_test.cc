#include <absl/strings/str_format.h>

#include "tests/assets/import/support/samples.h"
#include "tests/conformance/reference/clip_pose.h"
#include "tests/support/matchers.h"

namespace orrery::assets {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Collada, IsBroughtToOurAxesAndUnits) { ExpectTheArm(ImportSample("arm.dae")); }

TEST(Collada, TakesAnImpossibleUnitForMetres) {
  for (const char* unit : {R"(meter="0")", R"(meter="-1")", R"(meter="nan")"}) {
    SCOPED_TRACE(unit);
    ASSERT_OK_AND_ASSIGN(const auto model, ImportSample("arm.dae", {{R"(meter="0.01")", unit}}));
    EXPECT_THAT(model->warnings, ElementsAre(HasSubstr("metres are assumed")));
    EXPECT_THAT(HandAt(*model, 0), IsNear(glm::dvec3(0, 200, 0), 1e-2));
  }
}

TEST(Collada, AnimatesNodesWhoseNamesRepeatOrAreMissing) {
  for (const char* name : {R"(name="shoulder")", ""}) {
    ExpectTheArm(ImportSample("arm.dae", {{R"(name="elbow")", name}}));
  }
}

TEST(Collada, AnimatesAndBindsANodeWhateverItsId) {
  for (const char* id : {"Bone.001", "Bone(1)", "Bone 1", "shoulder"}) {
    SCOPED_TRACE(id);
    ExpectTheArm(ImportSample("arm.dae", {{"node1", id}}));
  }
  ExpectTheArm(ImportSample("arm.dae", {{"node0", "Bone.000"}}));
  // The skin lists the elbow by its id.
  ExpectTheArm(ImportSample("arm.dae", {{"joint0 joint1", "joint0 node1"}, {"node1", "Bone.001"}}));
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

TEST(Collada, PlaysEveryChannelOfASampler) {
  ASSERT_OK_AND_ASSIGN(
      const auto model,
      ImportSample("arm.dae",
                   {{"<translate>0 0 100</translate>", R"(<translate>0 0 100</translate>
          <rotate sid="turn">0 -1 0 0</rotate>)"},
                    {"</animation>",
                     R"(<channel source="#keys" target="node2/turn.ANGLE"/></animation>)"}}));
  EXPECT_THAT(HandAt(*model, 1), IsNear(glm::dvec3(-1, 1, 0), 1e-3));
  EXPECT_THAT(glm::dvec3(NodeAt(*model, "hand", 1)[0]), IsNear(glm::dvec3(-1, 0, 0), 1e-3));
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

// With one name for each number of a row.
std::string ColladaSource(const std::string& id, const std::string& numbers, int rows,
                          const std::string& names) {
  std::string params;
  for (const char name : names)
    params += absl::StrFormat(R"(<param name="%c" type="float"/>)", name);
  return absl::StrFormat(R"(<source id="%1$s"><float_array id="%1$s-array" count="%2$d">%3$s
      </float_array><technique_common><accessor source="#%1$s-array" count="%4$d" stride="%5$d">%6$s
      </accessor></technique_common></source>)",
                         id, rows * names.size(), numbers, rows, names.size(), params);
}

TEST(Collada, FollowsCurvesAndSteps) {
  const auto degrees_at = [](const char* kind, const char* out, const char* in, const char* names,
                             double time) {
    const std::string tangents =
        ColladaSource("out", out, 2, names) + ColladaSource("in", in, 2, names);
    const auto model =
        ImportSample("arm.dae",
                     {{"LINEAR", kind}, {R"(<sampler id="keys">)", tangents + R"(<sampler id="keys">
      <input semantic="OUT_TANGENT" source="#out"/><input semantic="IN_TANGENT" source="#in"/>)"}})
            .value();
    EXPECT_THAT(model->warnings, testing::IsEmpty());
    const glm::dvec3 hand = HandAt(*model, time);
    return glm::degrees(std::atan2(-hand.x, hand.y - 1));
  };
  // A cubic with level ends has covered 3 t^2 - 2 t^3 of its way.
  const double eased = 90 * 0.15625;
  EXPECT_NEAR(degrees_at("BEZIER", "0.33333 0 2 90", "-1 0 0.66667 90", "XY", 0.25), eased, 0.1);
  EXPECT_NEAR(degrees_at("BEZIER", "0 90", "0 90", "Y", 0.25), eased, 0.1);
  EXPECT_NEAR(degrees_at("HERMITE", "0 0", "0 0", "Y", 0.25), eased, 0.1);
  // One that starts at 180 degrees a second and ends level is 180 t - 90 t^2.
  EXPECT_NEAR(degrees_at("HERMITE", "1 180 1 0", "1 0 1 0", "XY", 0.5), 67.5, 0.1);
  // Halfway through its parameter, this one is at the time (3 * 0.9 + 3 * 0.9 + 1) / 8.
  EXPECT_NEAR(degrees_at("BEZIER", "0.9 0 2 90", "-1 0 0.9 90", "XY", 0.8), 45, 0.1);
  EXPECT_NEAR(degrees_at("STEP", "0 0", "0 0", "Y", 0.99), 0, 0.1);
  EXPECT_NEAR(degrees_at("STEP", "0 0", "0 0", "Y", 1), 90, 0.1);
}

// The target "wide" moves the ribbon's last point by 30 cm along +X. Its weight goes from 0.5 at
// rest to follow the times of the clip.
Replacements WithMorph(const std::string& method, const std::string& channel) {
  const std::string points =
      method == "RELATIVE" ? "0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 30 0 0"
                           : "-10 -50 0 10 -50 0 -10 -50 100 10 -50 100 -10 -50 200 40 -50 200";
  return {
      {"</library_geometries>",
       R"(<geometry id="target" name="wide"><mesh>)" + ColladaSource("moved", points, 6, "XYZ") +
           R"(<vertices id="v"><input semantic="POSITION" source="#moved"/></vertices>
               </mesh></geometry></library_geometries>)"},
      {"</library_controllers>", R"(<controller id="morph"><morph source="#mesh" method=")" +
                                     method + R"(">
               <source id="targets"><IDREF_array id="ids" count="1">target</IDREF_array></source>)" +
                                     ColladaSource("shares", "0.5", 1, "W") + R"(<targets>
               <input semantic="MORPH_TARGET" source="#targets"/>
               <input semantic="MORPH_WEIGHT" source="#shares"/>
               </targets></morph></controller></library_controllers>)"},
      {"</animation>", R"(<sampler id="widen"><input semantic="INPUT" source="#times"/>
               <input semantic="OUTPUT" source="#times"/></sampler>
               <channel source="#widen" target=")" +
                           channel + R"("/></animation>)"}};
}

TEST(Collada, MorphsAMeshAndThenSkinsIt) {
  for (const auto& [method, channel] : {std::pair("NORMALIZED", "shares(0)"),
                                        {"NORMALIZED", "morph-weights(0)"},
                                        {"RELATIVE", "shares-array"}}) {
    SCOPED_TRACE(channel);
    Replacements changes = WithMorph(method, channel);
    changes.emplace_back(R"(<skin source="#mesh">)", R"(<skin source="#morph">)");
    ASSERT_OK_AND_ASSIGN(const auto model, ImportSample("arm.dae", changes));
    EXPECT_THAT(model->warnings, testing::IsEmpty());
    EXPECT_THAT(model->rig.skeleton.morph_names, ElementsAre("wide"));
    EXPECT_NEAR(TriangleBounds(*model, PoseInClip(*model, std::nullopt, 0)).max.x, 0.25, 1e-4);
    EXPECT_NEAR(TriangleBounds(*model, PoseInClip(*model, "0", 0)).max.x, 0.1, 1e-4);
    // The elbow has turned +X to +Y.
    EXPECT_NEAR(TriangleBounds(*model, PoseInClip(*model, "0", 1)).max.y, 1.4, 1e-3);
  }
}

TEST(Collada, MorphsAMeshWithoutASkinInAClipThatItStates) {
  Replacements changes = WithMorph("NORMALIZED", "shares(0)");
  changes.emplace_back(R"(url="#skin")", R"(url="#morph")");
  changes.emplace_back("<library_visual_scenes>", R"(<library_animation_clips>
      <animation_clip id="late" start="0.5" end="1"><instance_animation url="#bend"/></animation_clip>
      </library_animation_clips><library_visual_scenes>)");
  ASSERT_OK_AND_ASSIGN(const auto model, ImportSample("arm.dae", changes));
  EXPECT_EQ(model->materials.at(model->meshes.at(0).primitives.at(0).material).name, "paint");
  EXPECT_NEAR(TriangleBounds(*model, PoseInClip(*model, "late", 0.25)).max.x, 0.325, 1e-3);
}

TEST(Collada, ShowsTheFirstOfTwoMorphsAndSaysSo) {
  Replacements changes = WithMorph("NORMALIZED", "shares(0)");
  changes.emplace_back(R"(<skin source="#mesh">)", R"(<skin source="#second">)");
  changes.emplace_back("</library_controllers>", R"(<controller id="second"><morph source="#morph"/>
      </controller></library_controllers>)");
  ASSERT_OK_AND_ASSIGN(const auto model, ImportSample("arm.dae", changes));
  EXPECT_THAT(model->warnings, ElementsAre(HasSubstr("\"second\" is left out")));
  EXPECT_THAT(model->rig.skeleton.morph_names, ElementsAre("wide"));
}

TEST(Collada, KeepsToTheArcAboutAPivot) {
  const std::string turn = R"(<rotate sid="turn">0 -1 0 0</rotate>)";
  ASSERT_OK_AND_ASSIGN(const auto model,
                       ImportSample("arm.dae", {{turn, "<translate>0 0 50</translate>" + turn +
                                                           "<translate>0 0 -50</translate>"}}));
  EXPECT_THAT(HandAt(*model, 1.0 / 3), IsNear(glm::dvec3(-0.25, 1.933, 0), 1e-3));
  EXPECT_THAT(HandAt(*model, 1), IsNear(glm::dvec3(-0.5, 1.5, 0), 1e-3));
}

TEST(Collada, WarnsOfCurvesThatItStraightens) {
  ASSERT_OK_AND_ASSIGN(const auto model, ImportSample("arm.dae", {{"LINEAR", "BEZIER"}}));
  EXPECT_THAT(model->warnings, ElementsAre(HasSubstr("BEZIER")));
}

}  // namespace
}  // namespace orrery::assets
