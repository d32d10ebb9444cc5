// STL, PLY and 3MF.

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <bit>
#include <cstdint>

#include "tests/assets/import/support/samples.h"
#include "tests/support/matchers.h"

namespace orrery::assets {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

template <typename T>
std::string BytesIn(std::endian order, std::initializer_list<T> numbers) {
  std::string bytes;
  for (const T& number : numbers) {
    bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
    if (order != std::endian::native) std::reverse(bytes.end() - sizeof number, bytes.end());
  }
  return bytes;
}

void ExpectTheRibbon(const ImportResult& result) {
  ASSERT_OK(result);
  const Model& model = **result;
  EXPECT_THAT(model.warnings, IsEmpty());
  EXPECT_THAT(model.rig.box.min, IsNear(glm::dvec3(-0.1, 0, 0.5), 1e-5));
  EXPECT_THAT(model.rig.box.max, IsNear(glm::dvec3(0.1, 2, 0.5), 1e-5));
  glm::vec3 area(0);
  for (const auto& [a, b, c] : TrianglesOf(model)) area += glm::cross(b - a, c - a) / 2.0F;
  EXPECT_THAT(area, IsNear(glm::vec3(0, 0, 0.4), 1e-5));
}

const Primitive& OnlyPrimitive(const std::shared_ptr<const Model>& model) {
  EXPECT_EQ(model->meshes.at(0).primitives.size(), 1);
  return model->meshes.at(0).primitives.at(0);
}

std::string BinaryStl(std::string header, uint32_t count = 4, uint16_t color = 0) {
  constexpr std::endian kOrder = std::endian::little;
  header.resize(80, ' ');
  std::string bytes = header + BytesIn(kOrder, {count});
  for (const auto& triangle : TrianglesOf(*ImportSample("arm.stl").value())) {
    bytes += std::string(12, '\0');
    for (const glm::vec3& corner : triangle)
      bytes += BytesIn(kOrder, {corner.x, corner.y, corner.z});
    bytes += BytesIn(kOrder, {color});
  }
  return bytes;
}

TEST(Stl, ReadsTextAndBinaryAsToolsWriteThem) {
  ExpectTheRibbon(ImportSample("arm.stl"));
  ExpectTheRibbon(ImportModel({.bytes = absl::AsciiStrToUpper(Sample("arm.stl"))}));
  ExpectTheRibbon(
      ImportSample("arm.stl", {{"0.0 0.0 1.0", "-1.#IND nan 0"}, {".", ","}, {",#", ".#"}}));
  ExpectTheRibbon(ImportModel({.bytes = BinaryStl("")}));
  ExpectTheRibbon(ImportModel({.bytes = BinaryStl("solid, with a facet")}));
  ExpectTheRibbon(ImportWhole("a.stl", BinaryStl("") + "\r\n"));
  ExpectTheRibbon(ImportWhole("a.stl", BinaryStl("", 0)));
}

TEST(Stl, HasANodeForEachSolidAndSharesItsCorners) {
  ASSERT_OK_AND_ASSIGN(
      const auto model,
      ImportModel({.bytes = Sample("arm.stl") + Sample("arm.stl", {{"ribbon", "a b"}})}));
  EXPECT_THAT(model->rig.skeleton.names, ElementsAre("ribbon", "a b"));
  EXPECT_EQ(OnlyPrimitive(model).positions.size(), 6);
}

TEST(Stl, NeedsNoLineBreaks) {
  const std::string line = absl::StrReplaceAll(Sample("arm.stl"), {{"\n", " "}});
  ExpectTheRibbon(ImportModel({.bytes = line}));
  ASSERT_OK_AND_ASSIGN(const auto two, ImportModel({.bytes = line + line}));
  EXPECT_THAT(two->rig.skeleton.names, ElementsAre("ribbon", testing::_));
}

TEST(Stl, HasColoursInEitherConvention) {
  const auto color = [](const std::string& header, uint16_t bits) {
    return OnlyPrimitive(ImportModel({.bytes = BinaryStl(header, 4, bits)}).value()).colors.at(0);
  };
  const std::string green("COLOR=\0\xFF\0\xFF", 10);
  EXPECT_EQ(color("", 0x801F), glm::vec4(0, 0, 1, 1));
  EXPECT_EQ(color(green, 0x001F), glm::vec4(1, 0, 0, 1));
  EXPECT_EQ(color(green, 0x801F), glm::vec4(0, 1, 0, 1));
  EXPECT_THAT(OnlyPrimitive(ImportModel({.bytes = BinaryStl("", 4, 0x2020)}).value()).colors,
              IsEmpty());
}

TEST(Stl, NamesWhatIsWrong) {
  EXPECT_THAT(ImportWhole("a.stl", BinaryStl("", 4'000'000'000)),
              FailsWith("INVALID_MODEL", "has room for 4"));
  EXPECT_THAT(ImportSample("arm.stl", {{"vertex 0.1 0.0", "vertex 0.1 x"}}),
              FailsWith("INVALID_MODEL", "line 5: a number"));
  EXPECT_THAT(ImportSample("arm.stl", {{"endsolid ribbon", ""}}).value()->warnings,
              ElementsAre(HasSubstr("cut short")));
  EXPECT_THAT(ImportSample("arm.stl", {{"vertex 0.1 0.0", "vertex inf 0.0"}}).value()->warnings,
              ElementsAre(HasSubstr("not finite")));
}

// Its data starts with a line feed, and each vertex has a property that is of no use.
std::string BinaryPly(std::endian order, const std::string& line_end) {
  std::string bytes = absl::StrReplaceAll(std::string("ply\nformat binary_") +
                                              (order == std::endian::big ? "big" : "little") +
                                              "_endian 1.0\nelement vertex 6\nproperty char "
                                              "flags\nproperty double x\nproperty short y\n"
                                              "property float32 z\nelement tristrips 1\nproperty "
                                              "list int int vertex_indices\nend_header\n",
                                          {{"\n", line_end}});
  for (int16_t i = 0; i < 6; ++i) {
    bytes += "\n" + BytesIn(order, {i % 2 == 0 ? -0.1 : 0.1}) +
             BytesIn(order, {static_cast<int16_t>(i / 2)}) + BytesIn(order, {0.5F});
  }
  return bytes + BytesIn(order, {9, 0, 1, 2, 3, -1, 2, 3, 4, 5});
}

TEST(Ply, ReadsTextAndBothByteOrders) {
  ExpectTheRibbon(ImportSample("arm.ply"));
  ExpectTheRibbon(ImportSample("arm.ply", {{" 0 0\n", " 0 0 7 7\n"}}));
  ExpectTheRibbon(
      ImportSample("arm.ply", {{"element face", "property list int int a\nelement face"}}));
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    for (const char* line_end : {"\n", "\r\n"}) {
      ExpectTheRibbon(ImportModel({.bytes = BinaryPly(order, line_end)}));
    }
  }
}

TEST(Ply, RefusesEveryTruncationAndNamesWhatIsWrong) {
  const std::string file = BinaryPly(std::endian::little, "\n");
  for (size_t size = 1; size < file.size(); ++size) {
    ASSERT_FALSE(ImportModel({.filename = "a.ply", .bytes = file.substr(0, size)}).ok()) << size;
  }
  EXPECT_THAT(ImportSample("arm.ply", {{"vertex 6", "vertex 4000000000"}}),
              FailsWith("INVALID_MODEL", "cut short"));
  EXPECT_THAT(ImportSample("arm.ply", {{"-0.1 1.0", "-0.1 x"}}),
              FailsWith("INVALID_MODEL", "line 15"));
  EXPECT_THAT(ImportSample("arm.ply", {{"property list", "list"}}),
              FailsWith("INVALID_MODEL", "no vertex_indices"));
  EXPECT_THAT(ImportSample("arm.ply", {{"5 4", "5 9"}}), FailsWith("INVALID_MODEL", "face 1"));
  EXPECT_THAT(ImportSample("arm.ply", {{"float z", "real z"}}),
              FailsWith("INVALID_MODEL", "line 7"));
}

// Three vertices, with `more` after the header's x, y and z.
std::shared_ptr<const Model> PlyWith(const std::string& more) {
  return ImportWhole("a.ply",
                     "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\n"
                     "property float y\nproperty float z\n" +
                         more)
      .value();
}

TEST(Ply, HasColoursOnItsVerticesOrFaces) {
  const std::string rgb = "property uchar red\nproperty uchar green\nproperty uchar blue\n";
  const auto cloud = PlyWith(rgb + "end_header\n0 0 0 255 0 0\n1 0 0 0 255 0\nnan nan nan 0 0 0\n");
  EXPECT_EQ(OnlyPrimitive(cloud).topology, Topology::kPoints);
  EXPECT_THAT(OnlyPrimitive(cloud).colors,
              ElementsAre(glm::vec4(1, 0, 0, 1), glm::vec4(0, 1, 0, 1)));

  const auto painted = PlyWith("element face 1\nproperty list uchar int vertex_index\n" + rgb +
                               "end_header\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2 128 128 128\n");
  EXPECT_NEAR(OnlyPrimitive(painted).colors.at(2).g, 0.2159, 1e-4);
  EXPECT_EQ(painted->materials.at(0).base_color, glm::vec4(1));
}

TEST(Ply, HasTextureCoordinatesOnItsFacesOrOnlyEdges) {
  const auto textured = PlyWith(
      "comment TextureFile paint.png\nelement face 1\nproperty list uchar int vertex_indices\n"
      "property list uchar float texcoord\nend_header\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2 6 0 0 1 0 0 "
      "1\n");
  EXPECT_THAT(OnlyPrimitive(textured).uvs[0],
              ElementsAre(glm::vec2(0, 1), glm::vec2(1, 1), glm::vec2(0, 0)));
  EXPECT_EQ(textured->images.size(), 1);
  const auto wire = PlyWith(
      "element edge 1\nproperty int vertex1\nproperty int vertex2\n"
      "end_header\n0 0 0\n1 0 0\n0 1 0\n0 2\n");
  EXPECT_EQ(OnlyPrimitive(wire).topology, Topology::kLines);
}

std::string Package3mf(const std::string& main, const std::string& other = "") {
  const std::vector<ZipEntry> parts = {
      {"_rels/.rels",
       R"(<Relationships><Relationship Target="/3D/3dmodel.model"/></Relationships>)"},
      {"3D/3dmodel.model", main},
      {"3D/0/other.model", other},
      {"3D/Textures/paint.png", GreyPng()}};
  return WriteZip(parts).value();
}

ImportResult Import3mfSample(const Replacements& changes) {
  return ImportModel({.bytes = Package3mf(Sample("arm.model", changes))});
}

TEST(ThreeMf, IsBroughtToOurAxesAndUnitsAloneOrInAZip) {
  const std::string package = Package3mf(Sample("arm.model"));
  for (const char* filename : {"", "arm.3mf", "arm.zip"}) {
    ExpectTheRibbon(ImportModel({.filename = filename, .bytes = package}));
    const std::vector<ZipEntry> download = {{"files/arm.3mf", package}, {"photo.png", GreyPng()}};
    ExpectTheRibbon(ImportModel({.filename = filename, .bytes = WriteZip(download).value()}));
  }
  EXPECT_NEAR(Import3mfSample({{R"(unit="centimeter")", ""}}).value()->rig.box.max.y, 0.2, 1e-6);
}

TEST(ThreeMf, HasMaterialsColoursAndTextures) {
  ASSERT_OK_AND_ASSIGN(const auto model, Import3mfSample({}));
  const std::vector<Primitive>& primitives = model->meshes.at(0).primitives;
  ASSERT_EQ(primitives.size(), 3);
  EXPECT_EQ(primitives[0].colors.at(0), glm::vec4(0, 1, 0, 1));
  EXPECT_NEAR(primitives[0].colors.at(2).r, 0.2159, 1e-4);
  EXPECT_EQ(model->materials[primitives[1].material].base_color, glm::vec4(1, 0, 0, 1));
  EXPECT_EQ(model->materials[primitives[2].material].base_color_texture.image, 0);
  EXPECT_THAT(primitives[2].uvs[0], ElementsAre(glm::vec2(0, 1), glm::vec2(1, 0), glm::vec2(1, 0)));
}

TEST(ThreeMf, FollowsComponentsIntoOtherParts) {
  const std::string main = R"(<model unit="centimeter"
      xmlns="http://schemas.microsoft.com/3dmanufacturing/core/2015/02"><resources>
      <object id="5"><components>
        <component p:path="/3D/0/other.model" objectid="5" transform="1 0 0 0 1 0 0 0 1 0 -20 0"/>
      </components></object></resources>
      <build><item objectid="5" transform="1 0 0 0 1 0 0 0 1 0 -30 0"/></build></model>)";
  ExpectTheRibbon(ImportModel({.bytes = Package3mf(main, Sample("arm.model"))}));
}

TEST(ThreeMf, WarnsOfABooleanShape) {
  const Replacements changes = {
      {"</resources>", R"(<object id="90"><bo:booleanshape objectid="5"/></object></resources>)"},
      {"</build>", R"(<item objectid="90"/></build>)"}};
  ASSERT_OK_AND_ASSIGN(const auto model, Import3mfSample(changes));
  EXPECT_THAT(model->warnings, testing::ElementsAre(testing::HasSubstr("Boolean")));
}

TEST(ThreeMf, SharesOneMeshAmongCopies) {
  ASSERT_OK_AND_ASSIGN(const auto model,
                       Import3mfSample({{"</build>", R"(<item objectid="5"/></build>)"}}));
  EXPECT_THAT(model->warnings, IsEmpty());
  EXPECT_EQ(model->parts.size(), 2);
  EXPECT_EQ(model->meshes.size(), 1);
}

TEST(ThreeMf, NamesWhatIsWrong) {
  const std::pair<Replacements, const char*> cases[] = {
      {{{R"(v3="4")", R"(v3="9")"}}, "there are 6 vertices"},
      {{{R"(objectid="5")", R"(objectid="7")"}}, "no object"},
      {{{"centimeter", "furlong"}}, "furlong"},
      {{{"</mesh>", R"(</mesh><components><component objectid="5"/></components>)"}}, "itself"},
      {{{"</mesh>", ""}}, "XML is damaged"}};
  for (const auto& [changes, message] : cases) {
    EXPECT_THAT(Import3mfSample(changes), FailsWith("INVALID_MODEL", message));
  }
}

}  // namespace
}  // namespace orrery::assets
