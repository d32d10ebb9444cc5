#include "tests/assets/import/support/samples.h"
#include "tests/support/matchers.h"

namespace orrery::assets {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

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

TEST(Obj, PassesOverStatementsThatNoRendererOfTodayUses) {
  const Material paint =
      PaintOfObj("Kd 1 0 0\nKs spectral gold.rfl 1\nKa xyz 1 1 1\ndecal 1 paint.png\nd -halo 0.5");
  EXPECT_EQ(paint.base_color, glm::vec4(1, 0, 0, 0.5));
}

TEST(Obj, GivesNoMaterialToFacesBeforeTheFirstThatNamesOne) {
  const auto colors_of = [](const std::string& faces) {
    const auto model = ImportZip({{"a.obj", "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\n" + faces},
                                  {"a.mtl", "newmtl red\nKd 1 0 0\n"}})
                           .value();
    std::vector<glm::vec3> colors;
    for (const Mesh& mesh : model->meshes) {
      for (const Primitive& primitive : mesh.primitives) {
        colors.emplace_back(model->materials.at(primitive.material).base_color);
      }
    }
    return colors;
  };
  const glm::vec3 red(1, 0, 0);
  EXPECT_THAT(colors_of("f 1 2 3\nusemtl red\nf 3 2 1\n"), ElementsAre(glm::vec3(0.8F), red));
  EXPECT_THAT(colors_of("usemtl red\nf 1 2 3\n"), ElementsAre(red));
  EXPECT_THAT(colors_of("f 1 2 3\n"), ElementsAre(red));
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
