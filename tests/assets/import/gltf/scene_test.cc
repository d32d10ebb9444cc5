// What a file means: its nodes, skins, clips and materials.

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include "render/encode/encode.h"
#include "sim/model/deform.h"
#include "tests/assets/import/gltf/import.h"
#include "tests/conformance/reference/clip_pose.h"
#include "tests/support/matchers.h"

namespace orrery::assets {
namespace {

using glm::vec3;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr double kClose = 1e-4;

// Where the first vertex of a part is, at rest or in clip 0.
vec3 FirstVertex(const Model& model, std::optional<double> time = {}, int part_index = 0) {
  const Part& part = model.parts.at(part_index);
  const Pose pose = time ? PoseInClip(model, "0", *time) : PoseInClip(model, {}, 0);
  return DeformedPositions(model, part, model.meshes[part.mesh].primitives[0], pose)[0];
}

// Gives each of the triangle's vertices the same four influences, as set `set`.
void Bind(GltfFile& file, int set, const std::vector<uint16_t>& joints,
          const std::vector<float>& weights) {
  const std::string j = BytesOf(joints);
  const std::string w = BytesOf(weights);
  file.SetInPrimitive(absl::StrCat("attributes/JOINTS_", set),
                      file.AddAccessor(j + j + j, GltfFile::kUnsignedShort, "VEC4", 3));
  file.SetInPrimitive(absl::StrCat("attributes/WEIGHTS_", set),
                      file.AddAccessor(w + w + w, GltfFile::kFloat, "VEC4", 3));
}

// Skins the triangle to `count` joints, of which joint N stands at x = N.
void AddJoints(GltfFile& file, int count) {
  file.Set("/nodes/0/skin", 0);
  for (int joint = 0; joint < count; ++joint) {
    file.Set("/nodes/-", absl::StrFormat(R"({"translation": [%d, 0, 0]})", joint));
    file.Set("/skins/0/joints/-", joint + 1);
  }
}

TEST(GltfNodes, ComeFromTheDefaultSceneAndKeepTheirIndices) {
  GltfFile file;
  file.Set("/nodes/1", R"({"name": "child", "mesh": 0})");
  file.Set("/nodes/2", R"({"name": "parent", "children": [1]})");
  file.Set("/scenes", R"([{"nodes": [0]}, {"nodes": [2]}])").Set("/scene", 1);
  file.Animate(0, 0, "translation", {0, 1}, {0, 0, 0, 1, 1, 1});
  ASSERT_OK_AND_ASSIGN(const auto model, Import(file));
  EXPECT_THAT(model->rig.skeleton.names, ElementsAre("parent", "child"));
  EXPECT_THAT(model->rig.skeleton.source_indices, ElementsAre(2, 1));
  EXPECT_THAT(model->warnings, ElementsAre(HasSubstr("only its default, scene 1")));
}

TEST(GltfNodes, TakeAMirroringMatrixExactlyAndWarnOfShear) {
  GltfFile file;
  file.Set("/nodes/0/matrix", "[0, 2, 0, 0,  3, 0, 0, 0,  0, 0, 1, 0,  5, 6, 7, 1]");
  ASSERT_OK_AND_ASSIGN(const auto model, Import(file));
  const glm::mat4 matrix = PoseInClip(*model, {}, 0).matrices[0];
  EXPECT_THAT(vec3(matrix * glm::vec4(1, 1, 1, 1)), IsNear(vec3(8, 8, 8), kClose));
  EXPECT_THAT(model->warnings, IsEmpty());

  ASSERT_OK_AND_ASSIGN(const auto sheared, Import(file.Set("/nodes/0/matrix/0", 1)));
  EXPECT_THAT(sheared->warnings, ElementsAre(HasSubstr(R"(node "root" shears)")));
}

TEST(GltfNodes, UnevenScaleAboveARotationShears) {
  GltfFile file;
  file.Set("/nodes/0/rotation", "[0, 0, 0.38268343, 0.92387953]");
  file.Set("/nodes/1", R"({"scale": [-2, 1, 1], "children": [0]})");
  ASSERT_OK_AND_ASSIGN(const auto model, Import(file));
  const glm::mat4 matrix = PoseInClip(*model, {}, 0).matrices[1];
  EXPECT_THAT(vec3(matrix[0]), IsNear(vec3(-2, 1, 0) * std::sqrt(0.5F), kClose));
  EXPECT_THAT(vec3(matrix[1]), IsNear(vec3(2, 1, 0) * std::sqrt(0.5F), kClose));
}

TEST(GltfNodes, InstancesBecomeChildren) {
  GltfFile file;
  file.Set("/nodes/0/translation", "[0, 10, 0]");
  file.Set("/nodes/0/extensions/EXT_mesh_gpu_instancing/attributes/TRANSLATION",
           file.AddFloats({1, 0, 0, 2, 0, 0}, "VEC3"));
  ASSERT_OK_AND_ASSIGN(const auto model, Import(file));
  ASSERT_EQ(model->parts.size(), 2);
  EXPECT_THAT(FirstVertex(*model, {}, 0), IsNear(vec3(1, 10, 0), kClose));
  EXPECT_THAT(FirstVertex(*model, {}, 1), IsNear(vec3(2, 10, 0), kClose));
}

TEST(GltfSkins, IgnoreTheirNodeAndNeedNoInverseBindMatrices) {
  GltfFile file;
  AddJoints(file, 3);
  Bind(file, 0, {2, 0, 0, 60'000}, {1, 0, 0, 0});
  file.Set("/nodes/0/translation", "[0, 100, 0]");
  ASSERT_OK_AND_ASSIGN(const auto model, Import(file));
  EXPECT_THAT(FirstVertex(*model), IsNear(vec3(2, 0, 0), kClose));
}

TEST(GltfSkins, ShareAMeshAndBringJointsFromOutsideTheScene) {
  GltfFile file;
  Bind(file, 0, {0, 0, 0, 0}, {1, 0, 0, 0});
  file.Set("/nodes", R"([{"mesh": 0, "skin": 1}, {"mesh": 0, "skin": 0},
                         {"translation": [1, 0, 0]}, {"translation": [2, 0, 0]},
                         {"translation": [0, 5, 0], "children": [3], "mesh": 0}])");
  file.Set("/scenes", R"([{"nodes": [0, 1, 2]}])");
  file.Set("/skins", R"([{"joints": [2]}, {"joints": [3]}])");
  file.Set("/skins/1/inverseBindMatrices",
           file.AddFloats({1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, -7, 1}, "MAT4"));
  ASSERT_OK_AND_ASSIGN(const auto model, Import(file));
  ASSERT_EQ(model->parts.size(), 2);
  EXPECT_THAT(FirstVertex(*model, {}, 0), IsNear(vec3(2, 5, -7), kClose));
  EXPECT_THAT(FirstVertex(*model, {}, 1), IsNear(vec3(1, 0, 0), kClose));
}

TEST(GltfSkins, TakeEightInfluencesAmongMoreThanAThousandJoints) {
  GltfFile file;
  AddJoints(file, 1100);
  Bind(file, 0, {100, 200, 300, 400}, {0.125, 0.125, 0.125, 0.125});
  Bind(file, 1, {500, 600, 700, 1096}, {0.125, 0.125, 0.125, 0.125});
  ASSERT_OK_AND_ASSIGN(const auto model, Import(file));
  EXPECT_THAT(FirstVertex(*model), IsNear(vec3(487, 0, 0), kClose));
  EXPECT_THAT(model->warnings, IsEmpty());

  Bind(file, 2, {1, 2, 3, 4}, {0.01, 0.01, 0.01, 0.01});
  ASSERT_OK_AND_ASSIGN(const auto reduced, Import(file));
  EXPECT_THAT(FirstVertex(*reduced), IsNear(vec3(487, 0, 0), kClose));
  EXPECT_THAT(reduced->warnings, Contains(HasSubstr("more than 8 influences")));
}

TEST(GltfClips, InterpolateEachWay) {
  const auto x_at = [](const char* interpolation, const std::vector<float>& values, double time) {
    const auto model =
        Import(GltfFile().Animate(0, 0, "translation", {1, 3}, values, interpolation));
    return FirstVertex(*model.value(), time).x;
  };
  const std::vector<float> ends = {4, 0, 0, 8, 0, 0};
  EXPECT_NEAR(x_at("LINEAR", ends, 0.5), 4, kClose);
  EXPECT_NEAR(x_at("LINEAR", ends, 1.5), 5, kClose);
  EXPECT_NEAR(x_at("STEP", ends, 2.99), 4, kClose);
  EXPECT_NEAR(x_at("STEP", ends, 3), 8, kClose);
  // Halfway, a Hermite curve is at the mean plus an eighth of the span times the tangents' gap.
  EXPECT_NEAR(x_at("CUBICSPLINE", {9, 9, 9, 4, 0, 0, 6, 0, 0, -2, 0, 0, 8, 0, 0, 9, 9, 9}, 2), 8,
              1e-2);
}

TEST(GltfClips, MorphByNamedTargets) {
  GltfFile file;
  file.SetInPrimitive("targets/0/POSITION", file.AddFloats({1, 0, 0, 0, 0, 0, 0, 0, 0}, "VEC3"));
  file.SetInPrimitive("targets/1/POSITION", file.AddFloats({0, 1, 0, 0, 0, 0, 0, 0, 0}, "VEC3"));
  file.Set("/meshes/0/extras/targetNames", R"(["smile", "frown"])");
  file.Set("/meshes/0/weights", "[0.25, 0.5]").Set("/nodes/1", R"({"mesh": 0, "weights": [1, 0]})");
  file.Animate(0, 0, "weights", {0, 1}, {0, 0, 1, 2});
  ASSERT_OK_AND_ASSIGN(const auto model, Import(file));
  EXPECT_THAT(model->rig.skeleton.morph_names, ElementsAre("smile", "frown", "smile", "frown"));
  EXPECT_THAT(FirstVertex(*model), IsNear(vec3(0.25, 0.5, 0), kClose));
  EXPECT_THAT(FirstVertex(*model, 0.5), IsNear(vec3(0.5, 1, 0), kClose));
  EXPECT_THAT(FirstVertex(*model, 0.5, 1), IsNear(vec3(1, 0, 0), kClose));
}

TEST(GltfClips, FollowPointersToNodesAndWarnOfOthers) {
  GltfFile file;
  file.Animate(0, 0, "translation", {0, 1}, {0, 0, 0, 2, 0, 0});
  for (const char* pointer : {"/nodes/0/translation", "/materials/0/emissiveFactor"}) {
    file.Set(pointer[1] == 'n' ? "/animations/0/channels/0" : "/animations/0/channels/1",
             absl::StrFormat(R"({"sampler": 0, "target": {"path": "pointer", "extensions":
                                    {"KHR_animation_pointer": {"pointer": "%s"}}}})",
                             pointer));
  }
  ASSERT_OK_AND_ASSIGN(const auto model, Import(file));
  EXPECT_THAT(FirstVertex(*model, 0.5), IsNear(vec3(1, 0, 0), kClose));
  EXPECT_THAT(model->warnings, ElementsAre(HasSubstr("clip 0: a channel that animates neither")));
}

TEST(GltfClips, HaveMarkersAndNeedNoMesh) {
  GltfFile file;
  file.Erase("/nodes/0/mesh").Erase("/meshes").Animate(0, 0, "scale", {0, 2}, {1, 1, 1, 2, 2, 2});
  file.Set("/animations/0/extras/markers",
           R"([{"name": "land", "time": 1}, {"name": "lift", "time": 0.25}, {"frame": 3}])");
  ASSERT_OK_AND_ASSIGN(const auto model, Import(file));
  EXPECT_THAT(model->rig.clips[0].markers,
              ElementsAre(testing::FieldsAre("lift", 0.25), testing::FieldsAre("land", 1)));
  EXPECT_THAT(model->warnings, ElementsAre(HasSubstr("extras.markers")));
}

const render::Frame kPixel{.width = 1, .height = 1, .rgba = {10, 20, 30, 51}};

// A triangle with `material`, whose texture 0 is kPixel.
GltfFile WithMaterial(std::string_view material) {
  GltfFile file;
  file.SetInPrimitive("material", 0).Set("/materials/0", material);
  file.Set("/images/0/bufferView", file.AddView(render::EncodePng(kPixel).value()));
  file.Set("/textures/0/source", 0);
  return file;
}

TEST(GltfMaterials, HaveEveryCoreProperty) {
  GltfFile file = WithMaterial(R"({
    "pbrMetallicRoughness": {"baseColorFactor": [0.5, 0.25, 1, 0.75], "roughnessFactor": 0.5,
      "baseColorTexture": {"index": 0, "extensions": {"KHR_texture_transform":
          {"offset": [1, 0.5], "rotation": 2, "scale": [3, 4], "texCoord": 1}}},
      "metallicRoughnessTexture": {"index": 0}},
    "normalTexture": {"index": 0, "scale": 2}, "occlusionTexture": {"index": 0, "strength": 0.5},
    "emissiveTexture": {"index": 0}, "emissiveFactor": [1, 0.5, 0],
    "alphaMode": "MASK", "alphaCutoff": 0.25, "doubleSided": true,
    "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 4},
                   "KHR_materials_unlit": {}}})");
  file.Set("/textures/0/sampler", 0);
  file.Set("/samplers/0", R"({"magFilter": 9728, "wrapS": 33071, "wrapT": 33648})");
  ASSERT_OK_AND_ASSIGN(const auto model, Import(file));
  const Material& material = model->materials.at(0);
  EXPECT_EQ(material.base_color, glm::vec4(0.5, 0.25, 1, 0.75));
  EXPECT_THAT(material.base_color_texture,
              testing::FieldsAre(0, 1, Wrap::kClamp, Wrap::kMirror, true, true, glm::vec2(1, 0.5),
                                 2, glm::vec2(3, 4), kNone));
  EXPECT_EQ(material.metallic, 1);
  EXPECT_EQ(material.roughness, 0.5);
  EXPECT_EQ(material.normal_scale, 2);
  EXPECT_EQ(material.occlusion_strength, 0.5);
  EXPECT_EQ(material.emissive, vec3(4, 2, 0));
  EXPECT_EQ(material.alpha_mode, AlphaMode::kMask);
  EXPECT_EQ(material.alpha_cutoff, 0.25);
  EXPECT_TRUE(material.double_sided && material.unlit);
  for (const Texture& texture : {material.metallic_roughness_texture, material.normal_texture,
                                 material.occlusion_texture, material.emissive_texture}) {
    EXPECT_EQ(texture.image, 0);
  }
  ASSERT_EQ(model->images.size(), 1);
  EXPECT_EQ(model->images[0].rgba, kPixel.rgba);
}

TEST(GltfMaterials, PreferWebpAndReadAnySetOfCoordinates) {
  GltfFile file = WithMaterial(R"({"occlusionTexture": {"index": 0, "texCoord": 3}})");
  const render::Frame blue{.width = 1, .height = 1, .rgba = {0, 0, 255, 255}};
  file.Set("/images/1/bufferView",
           file.AddView(render::EncodeWebp(blue, render::kBestImageQuality).value()));
  file.Set("/textures/0/extensions/EXT_texture_webp/source", 1);
  file.SetInPrimitive("attributes/TEXCOORD_3", file.AddFloats({7, 8, 0, 0, 0, 0}, "VEC2"));
  ASSERT_OK_AND_ASSIGN(const auto model, Import(file));
  const Texture& texture = model->materials.at(0).occlusion_texture;
  EXPECT_EQ(model->images.at(texture.image).rgba, blue.rgba);
  EXPECT_EQ(FirstPrimitive(*model).uvs.at(texture.uv_set).at(0), glm::vec2(7, 8));
}

TEST(GltfMaterials, ConvertSpecularGlossiness) {
  GltfFile file = WithMaterial(R"({"extensions": {"KHR_materials_pbrSpecularGlossiness":
      {"diffuseFactor": [0, 0, 0, 1], "specularFactor": [1, 0.5, 0], "glossinessFactor": 0.75}}})");
  ASSERT_OK_AND_ASSIGN(const auto gold, Import(file));
  EXPECT_EQ(gold->materials[0].metallic, 1);
  EXPECT_EQ(gold->materials[0].roughness, 0.25);
  EXPECT_EQ(gold->materials[0].base_color, glm::vec4(1, 0.5, 0, 1));

  file.Set("/materials/0/extensions/KHR_materials_pbrSpecularGlossiness",
           R"({"diffuseTexture": {"index": 0}, "specularGlossinessTexture": {"index": 0}})");
  ASSERT_OK_AND_ASSIGN(const auto painted, Import(file));
  const Material& material = painted->materials[0];
  EXPECT_EQ(material.metallic, 0);
  EXPECT_EQ(painted->images.at(material.base_color_texture.image).rgba, kPixel.rgba);
  EXPECT_EQ(painted->images.at(material.metallic_roughness_texture.image).rgba[1], 255 - 51);
}

TEST(GltfMaterials, FindTheMetalInASpecularTexture) {
  GltfFile file = WithMaterial(R"({"extensions": {"KHR_materials_pbrSpecularGlossiness":
      {"diffuseTexture": {"index": 0}, "specularGlossinessTexture": {"index": 1}}}})");
  // Gold on the left, and paint on the right.
  const render::Frame diffuse{.width = 2, .height = 1, .rgba = {0, 0, 0, 255, 0, 99, 0, 77}};
  const render::Frame specular{.width = 2, .height = 1, .rgba = {255, 200, 60, 155, 50, 50, 50, 0}};
  file.Set("/images/0/bufferView", file.AddView(render::EncodePng(diffuse).value()));
  file.Set("/images/1/bufferView", file.AddView(render::EncodePng(specular).value()));
  ASSERT_OK_AND_ASSIGN(const auto model, Import(file.Set("/textures/1/source", 1)));
  const Material& material = model->materials[0];
  EXPECT_EQ(material.metallic, 1);
  ASSERT_EQ(model->images.size(), 2);
  EXPECT_THAT(model->images[material.base_color_texture.image].rgba,
              ElementsAre(255, 200, 60, 255, 0, 99, 0, 77));
  EXPECT_THAT(model->images[material.metallic_roughness_texture.image].rgba,
              ElementsAre(255, 100, 255, 255, 255, 255, 0, 255));

  // Textures that lie differently cannot be combined.
  file.Set("/materials/0/extensions/KHR_materials_pbrSpecularGlossiness/diffuseTexture/texCoord",
           1);
  ASSERT_OK_AND_ASSIGN(const auto apart, Import(file));
  EXPECT_EQ(apart->materials[0].ior, 0);
  EXPECT_EQ(apart->images.at(apart->materials[0].specular.color_texture.image).rgba, specular.rgba);
}

TEST(GltfMaterials, HaveVariantsAndWarnOfAMappingToNothing) {
  GltfFile file = WithMaterial("{}");
  file.Set("/materials/1", R"({"name": "other"})");
  file.Set("/extensions/KHR_materials_variants/variants", R"([{"name": "x"}, {"name": "x"}, {}])");
  file.Set("/meshes/0/primitives/0/extensions/KHR_materials_variants/mappings",
           R"([{"material": 1, "variants": [1, 7]}])");
  ASSERT_OK_AND_ASSIGN(const auto model, Import(file));
  EXPECT_THAT(model->variants, ElementsAre("x", "x.1", "variant2"));
  EXPECT_THAT(FirstPrimitive(*model).variant_materials, ElementsAre(0, 1, 0));
  EXPECT_THAT(model->warnings, ElementsAre(HasSubstr("variant")));
}

TEST(GltfNodes, AreHiddenOrAnimatedByTheirVisibility) {
  GltfFile file;
  file.Set("/nodes/0/extensions/KHR_node_visibility/visible", "false");
  ASSERT_OK_AND_ASSIGN(const auto hidden, Import(file));
  EXPECT_THAT(hidden->hidden_nodes, ElementsAre(0));

  file.Set("/animations/0/samplers/0/input", file.AddFloats({0, 1, 2}, "SCALAR"));
  file.Set("/animations/0/samplers/0/output", file.AddFloats({0, 1, 0}, "SCALAR"));
  file.Set("/animations/0/channels/0", R"({"sampler": 0, "target": {"path": "pointer", "extensions":
      {"KHR_animation_pointer": {"pointer": "/nodes/0/extensions/KHR_node_visibility/visible"}}}})");
  ASSERT_OK_AND_ASSIGN(const auto blinking, Import(file));
  EXPECT_THAT(blinking->hidden_nodes, testing::IsEmpty());
  EXPECT_EQ(blinking->rig.skeleton.rest.at(0).scale, vec3(0));
  EXPECT_THAT(blinking->rig.clips.at(0).tracks.at(0).values,
              ElementsAre(0, 0, 0, 1, 1, 1, 0, 0, 0));
}

TEST(GltfMaterials, LeaveOutATextureThatCannotBeHad) {
  const std::array<const char*, 3> cases[] = {
      {"/images/0", R"({"uri": "skin.png"})", R"("skin.png" is missing)"},
      {"/images/0", R"({"uri": "data:image/png;base64,AAAA", "name": "eyes"})", R"(image "eyes")"},
      {"/images/0", "{}", "image 0 is left out"},
      {"/bufferViews/1/byteLength", "9999", "cut short"},
      {"/textures/0", R"({"extensions": {"KHR_texture_basisu": {"source": 0}}})", "no PNG, JPEG"},
      {"/textures", "[]", "the file lacks it"},
  };
  for (const auto& [place, value, warning] : cases) {
    GltfFile file = WithMaterial(R"({"emissiveTexture": {"index": 0}, "emissiveFactor": [1, 1, 1],
                                     "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}})");
    ASSERT_OK_AND_ASSIGN(const auto model, Import(file.Set(place, value)));
    EXPECT_EQ(model->materials[0].base_color_texture.image, kNone);
    EXPECT_EQ(model->materials[0].emissive, vec3(0));
    EXPECT_THAT(model->warnings, ElementsAre(HasSubstr(warning)));
  }
}

TEST(GltfExtensions, AreRefusedOnlyIfTheShapeCouldDependOnThem) {
  GltfFile file;
  file.Set("/extensionsUsed",
           R"(["KHR_materials_iridescence", "VENDOR_rig", "KHR_mesh_quantization"])");
  file.Set("/extensionsRequired", R"(["KHR_materials_iridescence", "KHR_mesh_quantization"])");
  ASSERT_OK_AND_ASSIGN(const auto model, Import(file));
  EXPECT_THAT(model->warnings,
              ElementsAre(HasSubstr("KHR_materials_iridescence"), HasSubstr("VENDOR_rig")));
  EXPECT_THAT(Import(file.Set("/extensionsRequired/-", R"("VENDOR_rig")")),
              FailsWith("UNSUPPORTED_EXTENSION", "VENDOR_rig"));
}

}  // namespace
}  // namespace orrery::assets
