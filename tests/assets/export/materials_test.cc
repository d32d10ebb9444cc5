// All that a material can say comes through an export, the compiled form and the packed form.

#include <tuple>

#include "assets/compiled/compiled.h"
#include "assets/export/glb.h"
#include "assets/import/gltf/gltf.h"
#include "assets/packed/packed_model.h"
#include "sim/model/compile/compile.h"
#include "tests/fixtures/looks.h"
#include "tests/support/matchers.h"

namespace orrery::assets {
namespace {

std::shared_ptr<const Model> ArmWithEveryExtension() {
  Asset arm = ArmWithChoices();
  arm.ktx2_images = {"\xABKTX 20\xBB and the rest of a file"};
  Material& material = arm.materials[1];
  material.ior = 1.25;
  material.specular = {.factor = 0.5, .color = {2, 1, 0}};
  material.transmission = {.factor = 0.75};
  material.volume = {.thickness = 3, .attenuation_color = {0, 0.5, 1}, .attenuation_distance = 4};
  material.clearcoat = {.factor = 0.25, .roughness = 0.125, .normal_scale = 5};
  material.sheen = {.color = {1, 0.5, 0.25}, .roughness = 0.375};
  float offset = 0;
  for (Texture* texture : TexturesOf(material)) *texture = {.image = 0, .offset = {++offset, 0}};
  material.normal_texture.ktx2 = 0;
  material.emissive_texture = {.uv_set = 1, .ktx2 = 0};
  material.emissive = glm::vec3(1);
  return CompileModel(std::move(arm)).value();
}

void ExpectSameLook(const Model& got, const Model& wanted) {
  EXPECT_EQ(got.variants, wanted.variants);
  EXPECT_EQ(got.hidden_nodes, wanted.hidden_nodes);
  EXPECT_EQ(got.ktx2_images, wanted.ktx2_images);
  EXPECT_THAT(got.meshes.at(0).primitives.at(0).variant_materials, testing::ElementsAre(1));
  const Material& a = got.materials.at(1);
  const Material& b = wanted.materials.at(1);
  EXPECT_TRUE(
      std::tie(a.emissive, a.ior, a.specular, a.transmission, a.volume, a.clearcoat, a.sheen) ==
      std::tie(b.emissive, b.ior, b.specular, b.transmission, b.volume, b.clearcoat, b.sheen));
  for (size_t i = 0; i < TexturesOf(a).size(); ++i)
    EXPECT_TRUE(*TexturesOf(a)[i] == *TexturesOf(b)[i]) << i;
}

TEST(MaterialExtensions, ComeThroughAnExport) {
  const auto model = ArmWithEveryExtension();
  ASSERT_OK_AND_ASSIGN(const std::string glb, ExportGlb(*model));
  EXPECT_THAT(glb, testing::HasSubstr(R"("extensionsRequired":["KHR_texture_basisu"])"));
  ASSERT_OK_AND_ASSIGN(Asset asset, ImportGltf(Bundle({{"arm.glb", glb}})));
  EXPECT_THAT(asset.warnings, testing::ElementsAre(testing::HasSubstr("KTX2")));
  ExpectSameLook(*CompileModel(std::move(asset)).value(), *model);
}

TEST(MaterialExtensions, AreStoredInVersionTwoOnlyByAModelThatHasThem) {
  constexpr size_t kVersionByte = 8;
  const auto model = ArmWithEveryExtension();
  const std::string compiled = SaveCompiledModel(*model);
  EXPECT_EQ(compiled[kVersionByte], 2);
  EXPECT_EQ(SaveCompiledModel(*ArmModel())[kVersionByte], 1);
  EXPECT_EQ(DigestOf(*model).hash, ContentHash(compiled));
  ExpectSameLook(*LoadCompiledModel(compiled).value(), *model);
  ExpectSameLook(*UnpackModel(PackModel(*model).value()).value(), *model);
  EXPECT_THAT(LoadCompiledModel(compiled.substr(0, compiled.size() - 1)),
              FailsWith("BAD_COMPILED_MODEL", ""));
}

}  // namespace
}  // namespace orrery::assets
