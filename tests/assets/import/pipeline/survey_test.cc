// Models in survey coordinates, where floats lie half a metre apart.

#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>

#include "tests/assets/import/gltf/file/gltf_file.h"
#include "tests/assets/import/support/samples.h"
#include "tests/support/matchers.h"

namespace orrery::assets {
namespace {

// A triangle with the corners A, B and C, in each format that has the digits for it.
constexpr const char* kFarTriangles[] = {
    "v A\nv B\nv C\nf 1 2 3\n",
    "solid\nfacet\nouter loop\nvertex A\nvertex B\nvertex C\nendloop\nendfacet\nendsolid\n",
    ("ply\nformat ascii 1.0\nelement vertex 3\nproperty double x\nproperty double y\n"
     "property double z\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n"
     "A\nB\nC\n3 0 1 2\n"),
    R"(FBXHeaderExtension: { FBXVersion: 7400 }
       GlobalSettings: { Properties70: { P: "UnitScaleFactor", "", "", "", 100 } }
       Objects: { Model: 1, "a", "Mesh" { } Geometry: 2, "a", "Mesh" {
         Vertices: *9 { a: A B C } PolygonVertexIndex: *3 { a: 0,1,-3 } } }
       Connections: { C: "OO", 2, 1 })",
    R"(<COLLADA version="1.4.1"><library_geometries><geometry id="g"><mesh><source id="s">
       <float_array id="f" count="9"> A B C </float_array><technique_common>
       <accessor source="#f" count="3" stride="3"><param name="X"/><param name="Y"/><param name="Z"/>
       </accessor></technique_common></source>
       <vertices id="v"><input semantic="POSITION" source="#s"/></vertices><triangles count="1">
       <input semantic="VERTEX" source="#v" offset="0"/><p>0 1 2</p></triangles></mesh></geometry>
       </library_geometries><library_visual_scenes><visual_scene id="scene"><node id="a">
       <instance_geometry url="#g"/></node></visual_scene></library_visual_scenes>
       <scene><instance_visual_scene url="#scene"/></scene></COLLADA>)"};

ImportResult TriangleAt(const char* file, const glm::dvec3& corner) {
  const auto text = [](const glm::dvec3& p) {
    return absl::StrFormat("%.3f %.3f %.3f", p.x, p.y, p.z);
  };
  const std::string a = text(corner);
  const std::string b = text(corner + glm::dvec3(0.321, 0, 0));
  const std::string c = text(corner + glm::dvec3(0, 0.123, 0.07));
  return ImportModel({.bytes = absl::StrReplaceAll(file, {{"A B C", a + " " + b + " " + c},
                                                          {"A\n", a + "\n"},
                                                          {"B\n", b + "\n"},
                                                          {"C\n", c + "\n"}})});
}

TEST(SurveyCoordinates, KeepTheirShapeAndTheWarningSaysWhereTheyWere) {
  for (const char* file : kFarTriangles) {
    SCOPED_TRACE(file);
    ASSERT_OK_AND_ASSIGN(const auto model, TriangleAt(file, {512'345.1, 5'412'345.2, 312.3}));
    EXPECT_THAT(model->warnings,
                testing::ElementsAre(testing::HasSubstr("(512345, 5412345, 312)")));
    EXPECT_THAT(model->rig.box.min, IsNear(glm::dvec3(0.1, 0.2, 0.3), 1e-5));
    EXPECT_THAT(model->rig.box.size(), IsNear(glm::dvec3(0.321, 0.123, 0.07), 1e-5));
  }
}

TEST(SurveyCoordinates, BeginOnlyFarOut) {
  for (const char* file : kFarTriangles) {
    ASSERT_OK_AND_ASSIGN(const auto model, TriangleAt(file, {20'000, 0, 0}));
    EXPECT_THAT(model->warnings, testing::IsEmpty()) << file;
    EXPECT_EQ(model->rig.box.min.x, 20'000);
  }
}

TEST(SurveyCoordinates, MayBeInNodesUnderATurnedRoot) {
  GltfFile file;
  file.Set("/nodes",
           R"([{"name": "root", "children": [1, 2], "rotation": [-0.7071068, 0, 0, 0.7071068]},
      {"name": "a", "mesh": 0, "translation": [512345.1, 5412345.2, 0]},
      {"name": "b", "mesh": 0, "translation": [512346.3, 5412345.3, 0]}])");
  ASSERT_OK_AND_ASSIGN(const auto model, ImportModel({.bytes = file.Text()}));
  EXPECT_THAT(model->warnings, testing::ElementsAre(testing::HasSubstr("(512346, 0, -5412346)")));
  EXPECT_THAT(model->rig.box.min, IsNear(glm::dvec3(-0.9, 0, -0.3), 1e-4));
  EXPECT_THAT(model->rig.box.size(), IsNear(glm::dvec3(2.2, 0, 1.1), 1e-4));
}

}  // namespace
}  // namespace orrery::assets
