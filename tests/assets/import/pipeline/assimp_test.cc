// DirectX, Collada and OBJ.

#include <absl/strings/str_format.h>
#include <zlib.h>

#include "sim/model/deform.h"
#include "tests/assets/import/support/samples.h"
#include "tests/conformance/reference/clip_pose.h"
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

// Direct3D shows the side that winds clockwise on the screen, whatever the frames have done.
TEST(DirectX, KeepsTheFrontOfAMeshInAMirroringFrame) {
  const std::string mirror = "FrameTransformMatrix { -1,0,0,0, 0,1,0,0, 0,0,1,0, 0,0,0,1;; }";
  const std::string mesh = "Mesh { 3; 0;0;0;, 1;0;0;, 0;1;0;; 1; 3; 0,1,2;; ";
  const auto front = [](const ImportResult& model) {
    const auto [a, b, c] = TrianglesOf(*model.value()).at(0);
    return glm::sign(glm::cross(b - a, c - a).z);
  };
  const auto framed = [&](const std::string& frames, const std::string& end) {
    return front(ImportModel({.bytes = "xof 0303txt 0032\n" + frames + mesh + end}));
  };
  const std::string once = "Frame a { " + mirror;
  EXPECT_EQ(framed("Frame a { ", "} }"), -1);
  EXPECT_EQ(framed(once, "} }"), 1);
  EXPECT_EQ(framed(once + " Frame b { " + mirror, "} } }"), -1);
  // Normals say which side was meant.
  EXPECT_EQ(framed(once, "MeshNormals { 1; 0;0;-1;; 1; 3; 0,0,0;; } } }"), 1);
  EXPECT_EQ(framed(once, "MeshNormals { 1; 0;0;1;; 1; 3; 0,0,0;; } } }"), -1);
  // A skinned mesh goes by its joints.
  EXPECT_EQ(front(ImportSample("arm.x", {{"Frame shoulder {", once + " Frame shoulder {"},
                                         {"Frame ribbon {", "} Frame ribbon {"},
                                         {"2, 3, 1, 0;", "0, 1, 3, 2;"}})),
            1);
}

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

TEST(Obj, HasItsMaterialsOrSaysWhichAreMissing) {
  ASSERT_OK_AND_ASSIGN(const auto model, ImportSample("arm.obj"));
  EXPECT_THAT(model->warnings, testing::IsEmpty());
  EXPECT_EQ(model->images.size(), 1);
  EXPECT_THAT(model->rig.box.max, IsNear(glm::dvec3(0.1, 2, 0.5), 1e-3));

  ASSERT_OK_AND_ASSIGN(const auto alone, ImportModel({.bytes = Sample("arm.obj")}));
  EXPECT_THAT(alone->warnings, ElementsAre(HasSubstr("\"arm.mtl\" is missing")));
}

// The material of the arm, when `lines` follow its "newmtl".
Material PaintOfObj(const std::string& lines) {
  const auto model = ImportZip({{"arm.obj", Sample("arm.obj")},
                                {"arm.mtl", "newmtl paint\n" + lines + "\n"},
                                {"1 paint.png", GreyPng()}})
                         .value();
  EXPECT_THAT(model->warnings, testing::IsEmpty());
  return model->materials.at(model->meshes.at(0).primitives.at(0).material);
}

TEST(Obj, PlacesATextureAsItsOptionsSay) {
  for (const std::string options :
       {"-s 4 2 1 -o 0.5 0.25 0", "-o 0.5 0.25 -s 4 2 -bm 1", "-s 4 2 -o .5 .25 -mm 0 1"}) {
    SCOPED_TRACE(options);
    const Texture texture = PaintOfObj("map_Kd " + options + " 1 paint.png").base_color_texture;
    EXPECT_EQ(texture.image, 0);
    EXPECT_EQ(texture.scale, glm::vec2(4, 2));
    // OBJ's coordinates run up the image, and ours run down.
    EXPECT_EQ(texture.offset, glm::vec2(0.5, -1.25));
    EXPECT_EQ(texture.wrap_v, Wrap::kRepeat);
  }
  EXPECT_EQ(PaintOfObj("map_Kd -clamp on 1 paint.png").base_color_texture.wrap_v, Wrap::kClamp);
}

TEST(Obj, FindsATextureBesideTheLibraryThatNamesIt) {
  const std::string obj = Sample("arm.obj", {{"arm.mtl", "oak/arm.mtl"}});
  ASSERT_OK_AND_ASSIGN(const auto model, ImportZip({{"art/arm.obj", obj},
                                                    {"art/ash/paint.png", GreyPng(128, 2, 2)},
                                                    {"art/oak/arm.mtl", Sample("arm.mtl")},
                                                    {"art/oak/paint.png", GreyPng(128, 4, 4)}}));
  EXPECT_THAT(model->warnings, testing::IsEmpty());
  EXPECT_EQ(model->images.at(0).width, 4);
}

TEST(Obj, TakesAColourOfOneNumberForGrey) {
  EXPECT_EQ(PaintOfObj("Kd 0.5").base_color, glm::vec4(0.5, 0.5, 0.5, 1));
  EXPECT_EQ(PaintOfObj("Kd 0.5 0 0").base_color, glm::vec4(0.5, 0, 0, 1));
}

TEST(Obj, TakesACloudOfPointsThatHasAName) {
  for (const std::string name : {"", "o scan\n", "g scan\n"}) {
    SCOPED_TRACE(name);
    ASSERT_OK_AND_ASSIGN(const auto model,
                         ImportModel({.bytes = name + "v 0 0 0\nv 1 0 0\nv 0 1 0\n"}));
    const Primitive& cloud = model->meshes.at(0).primitives.at(0);
    EXPECT_EQ(cloud.topology, Topology::kPoints);
    EXPECT_EQ(cloud.indices.size(), 3);
  }
}

TEST(Obj, WarnsOfFreeFormGeometry) {
  const std::string curve = "cstype bspline\ndeg 1\ncurv 0 1 1 2 4\nparm u 0 0 1 1\nend\n";
  ASSERT_OK_AND_ASSIGN(const auto model, ImportWhole("arm.obj", Sample("arm.obj") + curve));
  EXPECT_THAT(model->warnings, ElementsAre(HasSubstr("free-form")));
}

TEST(Obj, KeepsObjectsApartWhoseNamesHaveSpaces) {
  const std::string text =
      "v 0 0 0\nv 1 0 0\nv 0 1 0\no Door left\nf 1 2 3\no Door right # open\nf 3 2 1\n";
  ASSERT_OK_AND_ASSIGN(const auto model, ImportModel({.bytes = text}));
  EXPECT_EQ(model->meshes.size(), 2);
  EXPECT_NE(model->rig.FindNode("Door left").value(), model->rig.FindNode("Door right").value());
}

TEST(Obj, TakesCommentsAfterNumbers) {
  ASSERT_OK_AND_ASSIGN(const auto model,
                       ImportSample("arm.obj", {{"0.5\n", "0.5 # 1 2 3\n"}, {"5/2", "5/2 # top"}}));
  EXPECT_EQ(model->meshes.at(0).primitives.at(0).indices.size(), 12);
  EXPECT_THAT(model->meshes[0].primitives[0].colors, testing::IsEmpty());
}

TEST(Obj, KeepsEveryVertexHoweverItsLineIsSpaced) {
  for (const std::string second : {"v\u00A0"
                                   "2 0\u00A0"
                                   "0",
                                   "\u00A0 v 2 0 0", "v 2 \\\n 0 \\\n.0"}) {
    SCOPED_TRACE(second);
    // A vertex that was lost would let the last one take part.
    const std::string text = "v 0 0 0\n" + second + "\nv 0 1 0\nv 0 0 9\nf 1 2 3\n";
    ASSERT_OK_AND_ASSIGN(const auto model, ImportModel({.bytes = text}));
    EXPECT_THAT(model->rig.box.max, IsNear(glm::dvec3(2, 1, 0), 1e-3));
  }
}

TEST(Obj, NamesAVertexThatItCannotRead) {
  const auto with = [](const std::string& line) {
    return ImportModel({.bytes = "v 0 \\\n0 0\nv 1 0 0\n" + line + "\nv 0 1 0\nf 1 2 3\n"});
  };
  EXPECT_THAT(with("v 1 \u22121 0"), FailsWith("INVALID_MODEL", "line 4: a number was expected"));
  EXPECT_THAT(with("v 1 1"), FailsWith("INVALID_MODEL", "not the end of the line"));
}

TEST(Obj, HasVertexColoursHoweverTheyAreWritten) {
  for (const std::string vertices :
       {"v 0 0 0\nv 1 0 0\nv 0 1 0\n#MRGB 00ff0000ff808080\n#MRGB ffffffff\n",
        "v 0 0 0 1 0 0 1\nv 1 0 0 0.50196 0.50196 0.50196 1\nv 0 1 0 1 1 1 1\n",
        "v 0 0 0 255 0 0\nv 1 0 0 128 128 128\nv 0 1 0\n"}) {
    SCOPED_TRACE(vertices);
    ASSERT_OK_AND_ASSIGN(const auto model, ImportModel({.bytes = vertices + "f 1 2 3\n"}));
    const Primitive& triangle = model->meshes.at(0).primitives.at(0);
    EXPECT_THAT(std::vector<glm::vec3>(triangle.colors.begin(), triangle.colors.end()),
                ElementsAre(IsNear(glm::vec3(1, 0, 0), 1e-4), IsNear(glm::vec3(0.2159), 1e-4),
                            IsNear(glm::vec3(1), 1e-4)));
    EXPECT_EQ(model->materials.at(triangle.material).base_color, glm::vec4(1));
  }
}

TEST(Obj, PrefersATextureToThePolypaintThatItWasMadeFrom) {
  ASSERT_OK_AND_ASSIGN(const auto model,
                       ImportSample("arm.obj", {{"usemtl", "#MRGB ff808080\nusemtl"}}));
  EXPECT_THAT(model->meshes.at(0).primitives.at(0).colors, testing::IsEmpty());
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
