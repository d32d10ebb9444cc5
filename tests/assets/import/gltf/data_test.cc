// How a file's bytes become vertices: containers, accessors, compression, and damage to them.

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>
#include <draco/compression/encode.h>
#include <draco/mesh/triangle_soup_mesh_builder.h>
#include <meshoptimizer.h>

#include <array>

#include "assets/compiled/compiled.h"
#include "sim/base/random.h"
#include "tests/assets/import/gltf/import.h"
#include "tests/support/matchers.h"
#include "tests/support/seeds.h"

namespace orrery::assets {
namespace {

using glm::vec3;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

TEST(GltfAccessors, FollowStridesAndOffsets) {
  GltfFile file;
  const int view = file.AddView(BytesOf<float>({9, 1, 2, 3, 9, 4, 5, 6, 9, 7, 8, 0}));
  file.Set("/bufferViews/1/byteStride", 16).Set("/accessors/0/byteOffset", 4);
  ASSERT_OK_AND_ASSIGN(const auto model, Import(file.Set("/accessors/0/bufferView", view)));
  EXPECT_THAT(FirstPrimitive(*model).positions,
              ElementsAre(vec3(1, 2, 3), vec3(4, 5, 6), vec3(7, 8, 0)));
}

TEST(GltfAccessors, ScaleIntegersOnlyWhenNormalised) {
  GltfFile file;
  file.SetInPrimitive("attributes/POSITION",
                      file.AddAccessor(BytesOf<int16_t>({0, 0, 0, -300, 0, 0, 0, 7, 0}),
                                       GltfFile::kShort, "VEC3", 3));
  file.Set("/bufferViews/1/byteStride", 6);  // Not a multiple of 4, as glTF would have it.
  file.SetInPrimitive("attributes/NORMAL",
                      file.AddAccessor(BytesOf<int8_t>({127, 0, 0, -128, 0, 0, 0, -127, 0}),
                                       GltfFile::kByte, "VEC3", 3, true));
  file.SetInPrimitive("attributes/COLOR_0",
                      file.AddAccessor(BytesOf<uint8_t>({255, 0, 51, 0, 0, 0, 0, 0, 0}),
                                       GltfFile::kUnsignedByte, "VEC3", 3, true));
  ASSERT_OK_AND_ASSIGN(const auto model, Import(file));
  const Primitive& primitive = FirstPrimitive(*model);
  EXPECT_THAT(primitive.positions, ElementsAre(vec3(0), vec3(-300, 0, 0), vec3(0, 7, 0)));
  EXPECT_THAT(primitive.normals, ElementsAre(vec3(1, 0, 0), vec3(-1, 0, 0), vec3(0, -1, 0)));
  EXPECT_EQ(primitive.colors[0], glm::vec4(1, 0, 0.2F, 1));
}

void MakeSparse(GltfFile& file, int accessor, const std::vector<uint8_t>& places,
                const std::string& values) {
  const int indices_view = file.AddView(BytesOf(places));
  file.Set(absl::StrCat("/accessors/", accessor, "/sparse"),
           absl::StrFormat(R"({"count": %d, "indices": {"bufferView": %d, "componentType": 5121},
                               "values": {"bufferView": %d}})",
                           places.size(), indices_view, file.AddView(values)));
}

TEST(GltfAccessors, ApplySparseValuesWithOrWithoutAView) {
  GltfFile file;
  MakeSparse(file, 0, {2}, BytesOf<float>({5, 6, 7}));
  const int indices = file.AddAccessor("", GltfFile::kUnsignedShort, "SCALAR", 3);
  MakeSparse(file, indices, {0, 2}, BytesOf<uint16_t>({2, 1}));
  ASSERT_OK_AND_ASSIGN(const auto model, Import(file.SetInPrimitive("indices", indices)));
  EXPECT_THAT(FirstPrimitive(*model).positions, ElementsAre(vec3(0), vec3(1, 0, 0), vec3(5, 6, 7)));
  EXPECT_THAT(FirstPrimitive(*model).indices, ElementsAre(2, 0, 1));

  MakeSparse(file, 0, {3}, BytesOf<float>({5, 6, 7}));
  EXPECT_THAT(Import(file), FailsWith("INVALID_MODEL", "sparse index 3 is beyond its 3 elements"));
}

TEST(GltfGeometry, MakesAListOfEveryMode) {
  const std::pair<Topology, std::vector<uint32_t>> by_mode[] = {
      {Topology::kPoints, {0, 1, 2, 3}},
      {Topology::kLines, {0, 1, 2, 3}},
      {Topology::kLines, {0, 1, 1, 2, 2, 3, 3, 0}},
      {Topology::kLines, {0, 1, 1, 2, 2, 3}},
      {Topology::kTriangles, {0, 1, 2}},
      {Topology::kTriangles, {0, 1, 2, 2, 1, 3}},
      {Topology::kTriangles, {0, 1, 2, 0, 2, 3}},
  };
  GltfFile file;
  file.SetInPrimitive("attributes/POSITION",
                      file.AddFloats({0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 0}, "VEC3"));
  for (int mode = 0; mode < std::ssize(by_mode); ++mode) {
    ASSERT_OK_AND_ASSIGN(const auto model, Import(file.SetInPrimitive("mode", mode)));
    EXPECT_EQ(FirstPrimitive(*model).topology, by_mode[mode].first) << mode;
    EXPECT_EQ(FirstPrimitive(*model).indices, by_mode[mode].second) << mode;
  }
}

TEST(GltfGeometry, KeepsOnlyTheVerticesThatAPrimitiveUses) {
  GltfFile file;
  file.SetInPrimitive("attributes/POSITION",
                      file.AddFloats({9, 9, 9, 1, 0, 0, 2, 0, 0, 9, 9, 9, 3, 1, 0}, "VEC3"));
  file.SetInPrimitive("targets/0/POSITION",
                      file.AddFloats({9, 9, 9, 0, 0, 1, 0, 0, 2, 9, 9, 9, 0, 0, 3}, "VEC3"));
  file.SetInPrimitive("indices", file.AddAccessor(BytesOf<uint8_t>({4, 1, 2}),
                                                  GltfFile::kUnsignedByte, "SCALAR", 3));
  ASSERT_OK_AND_ASSIGN(const auto model, Import(file));
  const Primitive& primitive = FirstPrimitive(*model);
  EXPECT_THAT(primitive.indices, ElementsAre(2, 0, 1));
  EXPECT_THAT(primitive.positions, ElementsAre(vec3(1, 0, 0), vec3(2, 0, 0), vec3(3, 1, 0)));
  EXPECT_THAT(primitive.morph_targets[0].positions,
              ElementsAre(vec3(0, 0, 1), vec3(0, 0, 2), vec3(0, 0, 3)));
}

// Adds an accessor whose view lies in a fallback buffer far larger than the file, as gltfpack's do.
int AddMeshopt(GltfFile& file, const std::string& encoded, int component, const std::string& type,
               int count, int stride, const char* mode, const char* filter) {
  const size_t offset = file.buffer().size();
  const int view = file.AddView(encoded);
  file.Set("/buffers/1", R"({"byteLength": 1000000,
                            "extensions": {"EXT_meshopt_compression": {"fallback": true}}})");
  file.Set("/extensionsRequired", R"(["EXT_meshopt_compression"])");
  file.Set(
      absl::StrCat("/bufferViews/", view),
      absl::StrFormat(R"({"buffer": 1, "byteLength": %d, "byteStride": %d, "extensions":
               {"EXT_meshopt_compression": {"buffer": 0, "byteOffset": %d, "byteLength": %d,
                "count": %d, "byteStride": %d, "mode": "%s", "filter": "%s"}}})",
                      count * stride, stride, offset, encoded.size(), count, stride, mode, filter));
  const int accessor = file.AddAccessor("", component, type, count,
                                        component != GltfFile::kFloat && type != "SCALAR");
  file.Set(absl::StrCat("/accessors/", accessor, "/bufferView"), view);
  return accessor;
}

// What `encode` writes into a buffer.
template <typename Encode, typename... Args>
std::string Encoded(Encode encode, Args... args) {
  std::vector<uint8_t> bytes(100'000);
  bytes.resize(encode(bytes.data(), bytes.size(), args...));
  return BytesOf(bytes);
}

GltfFile MeshoptFile() {
  GltfFile file;
  std::array<uint8_t, 36> filtered{};
  const auto add_vertices = [&](int component, const char* type, int stride, const char* filter) {
    return AddMeshopt(file, Encoded(meshopt_encodeVertexBuffer, filtered.data(), 3, stride),
                      component, type, 3, stride, "ATTRIBUTES", filter);
  };
  const float positions[] = {0, 0, 0, 1.5, 0, 0, 0, -2.25, 0};
  meshopt_encodeFilterExp(filtered.data(), 3, 12, 16, positions);
  file.SetInPrimitive("attributes/POSITION",
                      add_vertices(GltfFile::kFloat, "VEC3", 12, "EXPONENTIAL"));
  const float units[] = {0, 0.6F, -0.8F, 0, 1, 0, 0, 0, 0, 0, 1, 0};
  meshopt_encodeFilterOct(filtered.data(), 3, 8, 16, units);
  file.SetInPrimitive("attributes/NORMAL", add_vertices(GltfFile::kShort, "VEC3", 8, "OCTAHEDRAL"));
  meshopt_encodeFilterQuat(filtered.data(), 3, 8, 16, units);
  file.Animate(0, 0, "rotation", {0, 1, 2}, {});
  file.Set("/animations/0/samplers/0/output",
           add_vertices(GltfFile::kShort, "VEC4", 8, "QUATERNION"));

  const unsigned indices[] = {0, 2, 1};
  const auto encode =
      static_cast<size_t (*)(uint8_t*, size_t, const unsigned*, size_t)>(meshopt_encodeIndexBuffer);
  file.SetInPrimitive(
      "indices", AddMeshopt(file, Encoded(encode, indices, 3), GltfFile::kUnsignedShort, "SCALAR",
                            3, 2, "TRIANGLES", "NONE"));
  return file;
}

TEST(GltfMeshopt, DecodesEveryFilter) {
  ASSERT_OK_AND_ASSIGN(const auto model, Import(MeshoptFile()));
  const Primitive& primitive = FirstPrimitive(*model);
  EXPECT_THAT(primitive.positions, ElementsAre(vec3(0), vec3(1.5, 0, 0), vec3(0, -2.25, 0)));
  EXPECT_THAT(primitive.normals[0], IsNear(vec3(0, 0.6, -0.8), 1e-3));
  EXPECT_THAT(primitive.indices, ElementsAre(0, 2, 1));
  const std::vector<float>& key = model->rig.clips[0].tracks[0].values;
  EXPECT_THAT(glm::quat(key[3], key[0], key[1], key[2]),
              TurnsLike(glm::quat(0, 0, 0.6, -0.8), 0.01));
  EXPECT_THAT(model->warnings, IsEmpty());
}

TEST(GltfMeshopt, TakesDataThatIsAsCompressedAsCanBe) {
  constexpr int kCount = 30'000;
  GltfFile file;
  const std::vector<vec3> zeros(kCount);
  file.SetInPrimitive(
      "attributes/POSITION",
      AddMeshopt(file, Encoded(meshopt_encodeVertexBuffer, zeros.data(), kCount, 12),
                 GltfFile::kFloat, "VEC3", kCount, 12, "ATTRIBUTES", "NONE"));
  ASSERT_OK_AND_ASSIGN(const auto model, Import(file));
  EXPECT_EQ(FirstPrimitive(*model).positions, zeros);
}

// Two primitives share one stream, which has a quantised colour beside the positions.
GltfFile DracoFile() {
  draco::TriangleSoupMeshBuilder builder;
  builder.Start(1);
  const int position =
      builder.AddAttribute(draco::GeometryAttribute::POSITION, 3, draco::DT_FLOAT32);
  const int color = builder.AddAttribute(draco::GeometryAttribute::COLOR, 3, draco::DT_UINT8);
  const vec3 corners[] = {{0, 0, 0}, {2, 0, 0}, {0, 3, 0}};
  const uint8_t orange[] = {255, 51, 0};
  builder.SetAttributeValuesForFace(position, draco::FaceIndex(0), corners, corners + 1,
                                    corners + 2);
  builder.SetAttributeValuesForFace(color, draco::FaceIndex(0), orange, orange, orange);
  draco::EncoderBuffer encoded;
  EXPECT_TRUE(draco::Encoder().EncodeMeshToBuffer(*builder.Finalize(), &encoded).ok());

  GltfFile file;
  file.Set("/extensionsRequired", R"(["KHR_draco_mesh_compression"])")
      .Erase("/accessors/0/bufferView");
  file.AddAccessor("", GltfFile::kUnsignedByte, "VEC3", 3, true);
  file.AddAccessor("", GltfFile::kUnsignedShort, "SCALAR", 3);
  file.AddView({encoded.data(), encoded.size()});
  for (const char* place : {"/meshes/0/primitives/0", "/meshes/0/primitives/1"}) {
    file.Set(place, R"({"attributes": {"POSITION": 0, "COLOR_0": 1}, "indices": 2, "extensions":
        {"KHR_draco_mesh_compression":
            {"bufferView": 1, "attributes": {"POSITION": 0, "COLOR_0": 1}}}})");
  }
  return file;
}

TEST(GltfDraco, DecodesEachPrimitive) {
  ASSERT_OK_AND_ASSIGN(const auto model, Import(DracoFile()));
  ASSERT_EQ(model->meshes[0].primitives.size(), 2);
  for (const Primitive& primitive : model->meshes[0].primitives) {
    EXPECT_THAT(primitive.positions, UnorderedElementsAre(vec3(0), vec3(2, 0, 0), vec3(0, 3, 0)));
    EXPECT_EQ(primitive.colors[2], glm::vec4(1, 0.2F, 0, 1));
    EXPECT_EQ(primitive.indices.size(), 3);
  }
}

TEST(GltfDraco, RoundsTheJointNumbersThatEarlyEncodersQuantised) {
  draco::TriangleSoupMeshBuilder builder;
  builder.Start(1);
  const glm::vec4 values[3][3] = {{{0, 0, 0, 0}, {1, 0, 0, 0}, {0, 1, 0, 0}},
                                  {{-0.002, 0, 0, 0}, {1.004, 0, 0, 0}, {1.997, 0, 0, 0}},
                                  {{1, 0, 0, 0}, {1, 0, 0, 0}, {1, 0, 0, 0}}};
  for (int i = 0; i < 3; ++i) {
    builder.AddAttribute(
        i == 0 ? draco::GeometryAttribute::POSITION : draco::GeometryAttribute::GENERIC,
        i == 0 ? 3 : 4, draco::DT_FLOAT32);
    builder.SetAttributeValuesForFace(i, draco::FaceIndex(0), values[i], values[i] + 1,
                                      values[i] + 2);
  }
  draco::EncoderBuffer encoded;
  ASSERT_TRUE(draco::Encoder().EncodeMeshToBuffer(*builder.Finalize(), &encoded).ok());

  GltfFile file;
  file.AddAccessor("", GltfFile::kUnsignedShort, "VEC4", 3);
  file.AddAccessor("", GltfFile::kFloat, "VEC4", 3);
  const int view = file.AddView({encoded.data(), encoded.size()});
  file.Set("/nodes", R"([{"mesh": 0, "skin": 0}, {}, {}, {}])")
      .Set("/skins", R"([{"joints": [1, 2, 3]}])")
      .Set("/meshes/0/primitives/0",
           absl::StrFormat(R"({"attributes": %1$s, "extensions": {"KHR_draco_mesh_compression":
                               {"bufferView": %2$d, "attributes": %1$s}}})",
                           R"({"POSITION": 0, "JOINTS_0": 1, "WEIGHTS_0": 2})", view));
  ASSERT_OK_AND_ASSIGN(const auto model, Import(file));
  const Primitive& primitive = FirstPrimitive(*model);
  for (size_t vertex = 0; vertex < 3; ++vertex) {
    const vec3& position = primitive.positions.at(vertex);
    EXPECT_EQ(primitive.joints.at(4 * vertex), position.x + 2 * position.y);
  }
}

TEST(GltfDraco, NamesWhatIsWrong) {
  EXPECT_THAT(Import(DracoFile().Set("/bufferViews/1/byteLength", 20)),
              FailsWith("INVALID_MODEL", "meshes[0].primitives[0]: its Draco data is damaged"));
  EXPECT_THAT(Import(DracoFile().SetInPrimitive(
                  "extensions/KHR_draco_mesh_compression/attributes/COLOR_0", 7)),
              FailsWith("INVALID_MODEL", "its Draco data lacks COLOR_0"));
}

// Latin-1 text as UTF-16 with a byte-order mark.
std::string Utf16(std::string_view text, bool big_endian) {
  std::string wide = big_endian ? "\xFE\xFF" : "\xFF\xFE";
  for (const char c : text) wide += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  return wide;
}

TEST(GltfText, ReadsTheSameHoweverItWasSaved) {
  GltfFile file;
  file.Set("/nodes/0/name", R"("épaule")").Animate(0, 0, "translation", {0, 1}, {0, 0, 0, 1, 2, 3});
  file.Set("/nodes/1", R"({"children": [0], "scale": [2, 2, 2]})");
  ASSERT_OK_AND_ASSIGN(const auto clean, Import(file));
  ASSERT_OK(clean->rig.FindNode("épaule"));

  const std::string text = file.Text();
  const auto with = [&](const char* from, const char* to) {
    EXPECT_THAT(text, testing::HasSubstr(from));
    return absl::StrReplaceAll(text, {{from, to}});
  };
  const std::string latin1 = with("é", "\xE9");
  const std::string variants[] = {
      text,
      "\xEF\xBB\xBF" + text,
      "\n\n  " + text + std::string(3, '\0'),
      "// Edited by hand.\n" + text,
      with("\n", "\r\n"),
      with("\n", "\r"),
      with("é", "\\u00e9"),
      latin1,
      Utf16(latin1, false),
      Utf16(latin1, true),
      with(R"("mesh": 0)", R"("mesh": 0.0, "skin": -1, "camera": null)"),
      with(R"("count": 3)", R"("count": 30e-1)"),
      with(R"("output": 2)", R"("output": 2E0)"),
      with("5126", "5.126e+3"),
      with("application/octet-stream", "application/gltf-buffer;charset=binary"),
  };
  for (const std::string& variant : variants) {
    SCOPED_TRACE(&variant - variants);
    ASSERT_OK_AND_ASSIGN(const auto model, Import(variant));
    EXPECT_TRUE(SaveCompiledModel(*model) == SaveCompiledModel(*clean));
  }
}

TEST(GltfBuffers, AreFoundInTheBundleAndNowhereElse) {
  const GltfFile file;
  EXPECT_OK(Import(file.Text("my%20data.bin"), {{"my data.bin", file.buffer() + "padding"}}));
  EXPECT_THAT(Import(file.Text("data.bin")), FailsWith("MISSING_FILE", R"("data.bin" is missing)"));
  EXPECT_THAT(Import(file.Text(__FILE__)), FailsWith("MISSING_FILE", "upload a zip"));
  EXPECT_THAT(Import(file.Text("data.bin"), {{"data.bin", file.buffer().substr(1)}}),
              FailsWith("INVALID_MODEL", "ends at byte 36, but buffers[0] has only 35"));
}

TEST(GltfDamage, IsNamedByItsPlace) {
  const std::array<const char*, 3> cases[] = {
      {"/asset/version", R"("1.0")", R"(version "1.0" of glTF)"},
      {"/asset", "{}", "no asset.version"},
      {"/nodes", "{}", "nodes is"},
      {"/nodes/0/mesh", "1", "nodes[0].mesh is 1, and must be the index of one of the 1 meshes"},
      {"/nodes/0/mesh", R"("0")", "nodes[0].mesh is"},
      {"/nodes/0/mesh", "0.5", "nodes[0].mesh is 0.5"},
      {"/nodes/0/rotation", "[0, 0, 1]", "must be 4 numbers"},
      {"/nodes/0/children", "[0]", "cycle"},
      {"/nodes", R"([{"children": [2]}, {"children": [2]}, {}])", "a child of both"},
      {"/scene", "0", "one of the 0 scenes"},
      {"/accessors/0/count", "4", "accessors[0]: its 4 elements end at byte 48"},
      {"/accessors/0/count", "1e30", "accessors[0].count is 1e+30"},
      {"/accessors/0/byteOffset", "-4", "accessors[0].byteOffset is -4"},
      {"/accessors/0/type", R"("VEC2")", "POSITION has 2 components an element, and needs 3"},
      {"/accessors/0/componentType", "5130", "5130 is not a componentType"},
      {"/accessors/0", R"({"type": "VEC3", "componentType": 5126, "count": 2e9})", "too large"},
      {"/bufferViews/0/byteStride", "4", "overlap"},
      {"/meshes/0/primitives/0", "{}", "meshes[0].primitives[0] has no attributes"},
      {"/meshes/0/primitives/0/mode", "7", "7 is not a mode"},
      {"/meshes/0/primitives/0/indices", "3", "the index 3 is beyond its 3 vertices"},
      {"/meshes/0/primitives/0/attributes/NORMAL", "2", "has 2 elements, but there are 3"},
      {"/meshes/0/primitives/0/attributes/JOINTS_0", "0", "JOINTS_0 without WEIGHTS_0"},
      {"/animations/0/channels/0/sampler", "1", "animations[0].channels[0]: its sampler is 1"},
      {"/animations/0/channels/0/target", R"({"node": 0})", "channels[0].target has no path"},
      {"/animations/0/samplers/0/interpolation", R"("BEZIER")", "not LINEAR, STEP or CUBICSPLINE"},
      {"/animations/0/samplers/0/output", "0", "9 values for 2 keys"},
  };
  for (const auto& [place, value, message] : cases) {
    GltfFile file;
    file.Animate(0, 0, "translation", {0, 3}, {0, 0, 0, 1, 1, 1});  // Accessors 1 and 2.
    file.AddFloats({0, 1, 3}, "SCALAR");
    EXPECT_THAT(Import(file.Set(place, value)), FailsWith("INVALID_MODEL", message));
  }
  EXPECT_THAT(Import("{\n\"asset\": }"), FailsWith("INVALID_MODEL", "line 2, column 10"));
  EXPECT_THAT(Import(std::string(100'000, '[') + std::string(100'000, ']')),
              FailsWith("INVALID_MODEL", "nested"));
}

TEST(GltfDamage, EveryTruncationIsRefused) {
  const GltfFile file = MeshoptFile();
  for (const std::string& whole : {file.Glb(), file.Text()}) {
    for (size_t size = 0; size < whole.size(); ++size) {
      ASSERT_THAT(Import(whole.substr(0, size)), FailsWith("INVALID_MODEL", "")) << size;
    }
  }
}

TEST(GltfDamage, ChangedBytesGiveAnErrorOrASoundModel) {
  Random random(TestSeed(1));
  int survivors = 0;
  for (const std::string& whole : {MeshoptFile().Glb(), DracoFile().Glb()}) {
    for (int round = 0; round < 1500; ++round) {
      std::string bytes = whole;
      char& byte = bytes[random.Below(bytes.size())];
      byte =
          static_cast<char>(std::isdigit(byte) != 0 ? '0' + random.Below(10) : random.Below(256));
      const auto model = Import(bytes);
      if (!model.ok()) {
        ASSERT_EQ(model.status().code(), absl::StatusCode::kInvalidArgument) << model.status();
        continue;
      }
      ++survivors;
      ASSERT_OK(LoadCompiledModel(SaveCompiledModel(**model)));
    }
  }
  EXPECT_GT(survivors, 0);
}

}  // namespace
}  // namespace orrery::assets
