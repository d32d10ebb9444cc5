#include <absl/strings/str_cat.h>
#include <zlib.h>

#include "assets/import/fbx/record.h"
#include "sim/model/deform.h"
#include "tests/assets/import/support/samples.h"
#include "tests/conformance/reference/clip_pose.h"
#include "tests/support/matchers.h"

namespace orrery::assets {
namespace {

// Writes the records of a text file as a binary one, with deflated arrays.
class BinaryFbx {
 public:
  BinaryFbx(const std::string& text, uint32_t version) : size_bytes_(version >= 7500 ? 8 : 4) {
    bytes_.assign("Kaydara FBX Binary  \0\x1A\0", 23);
    Put(version);
    PutChildren(fbx::ParseText(text).value().root);
  }

  const std::string& bytes() const { return bytes_; }

 private:
  template <typename T>
  void Put(T number, size_t size = sizeof(T)) {
    bytes_.append(reinterpret_cast<const char*>(&number), size);
  }

  void PutChildren(const fbx::Record& parent) {
    for (const fbx::Record& record : parent.children) {
      const size_t start = bytes_.size();
      for (const uint64_t size : {size_t{0}, record.values.size(), size_t{0}})
        Put(size, size_bytes_);
      Put<uint8_t>(record.name.size());
      bytes_ += record.name;
      for (const auto& value : record.values)
        std::visit([&](const auto& v) { PutValue(v); }, value);
      if (!record.children.empty()) PutChildren(record);
      const uint64_t end = bytes_.size();
      std::memcpy(&bytes_[start], &end, size_bytes_);
    }
    bytes_.append(3 * size_bytes_ + 1, '\0');
  }

  void PutValue(int64_t number) { Put('L'), Put(number); }
  void PutValue(double number) { Put('D'), Put(number); }
  void PutValue(const std::string& text) { Put('S'), Put<uint32_t>(text.size()), bytes_ += text; }
  void PutValue(const std::vector<double>& numbers) {
    Bytef deflated[1024];
    uLongf size = sizeof deflated;
    compress(deflated, &size, reinterpret_cast<const Bytef*>(numbers.data()), 8 * numbers.size());
    Put('d');
    for (const size_t field : {numbers.size(), size_t{1}, size}) Put<uint32_t>(field);
    bytes_.append(reinterpret_cast<const char*>(deflated), size);
  }

  size_t size_bytes_;
  std::string bytes_;
};

// The arm, with more properties on its elbow.
ImportResult FbxWithElbow(const std::string& properties, Replacements more = {}) {
  more.emplace_back(R"(P: "InheritType", "enum", "", "", 1)", properties);
  return ImportSample("arm.fbx", more);
}

TEST(Fbx, ReadsTextAndBothBinaryLayouts) {
  ExpectTheArm(ImportSample("arm.fbx"));
  for (const uint32_t version : {7400, 7500}) {
    ExpectTheArm(ImportWhole("arm.fbx", BinaryFbx(Sample("arm.fbx"), version).bytes()));
  }
}

TEST(Fbx, RefusesEveryTruncation) {
  const std::string text = Sample("arm.fbx");
  for (const std::string& file : {text.substr(0, text.size() - 1), BinaryFbx(text, 7400).bytes()}) {
    for (size_t size = 1; size < file.size(); size += 3) {
      ASSERT_FALSE(ImportModel({.filename = "arm.fbx", .bytes = file.substr(0, size)}).ok())
          << size;
    }
  }
}

TEST(Fbx, HonoursJointOrientationsAndPivotsAtOnce) {
  // The file's -Y is our +Z, and its +Z our +Y.
  const std::string orientation = R"(P: "PreRotation", "Vector3D", "", "", 0, 90, 0 )";
  const std::string pivot = R"(P: "RotationPivot", "Vector3D", "", "", 0, 0, 50 )";
  EXPECT_THAT(HandAt(*FbxWithElbow(orientation).value(), 0), IsNear(glm::dvec3(1, 1, 0), 1e-3));
  EXPECT_THAT(HandAt(*FbxWithElbow(pivot).value(), 1), IsNear(glm::dvec3(-0.5, 1.5, 0), 1e-3));

  ASSERT_OK_AND_ASSIGN(const auto both, FbxWithElbow(orientation + pivot));
  EXPECT_THAT(HandAt(*both, 0), IsNear(glm::dvec3(0.5, 1.5, 0), 1e-3));
  EXPECT_THAT(HandAt(*both, 0.5), IsNear(glm::dvec3(0.3536, 1.8536, 0), 1e-3));
}

TEST(Fbx, InheritsScaleInEachOfItsThreeWays) {
  const std::pair<const char*, double> reaches[] = {{"0", -2}, {"1", -1}, {"2", -1}};
  for (const auto& [type, bent_x] : reaches) {
    SCOPED_TRACE(type);
    ASSERT_OK_AND_ASSIGN(const auto model,
                         FbxWithElbow(std::string(R"(P: "InheritType", "enum", "", "", )") + type,
                                      {{R"("A", 1, 1, 1)", R"("A", 1, 1, 2)"}}));
    EXPECT_THAT(HandAt(*model, 0), IsNear(glm::dvec3(0, *type == '2' ? 3 : 4, 0), 1e-3));
    EXPECT_THAT(HandAt(*model, 1), IsNear(glm::dvec3(bent_x, 2, 0), 1e-3));
  }
}

TEST(Fbx, FollowsCurvesStepsAndWholeTurns) {
  const auto degrees_at = [](const Replacements& change, double time) {
    const glm::dvec3 hand = HandAt(*ImportSample("arm.fbx", change).value(), time);
    return glm::degrees(std::atan2(-hand.x, hand.y - 1));
  };
  // A cubic with level ends has covered 3 t^2 - 2 t^3 of its way.
  EXPECT_NEAR(degrees_at({{"{ a: 4 }", "{ a: 1032 }"}}, 0.25), 90 * 0.15625, 0.1);
  EXPECT_NEAR(degrees_at({{"{ a: 4 }", "{ a: 2 }"}}, 0.99), 0, 0.1);
  EXPECT_NEAR(degrees_at({{"{ a: 4 }", "{ a: 2 }"}}, 1), 90, 0.1);
  EXPECT_NEAR(degrees_at({{"-90.0", "-720"}}, 0.625), 90, 0.1);
}

TEST(Fbx, EasesBetweenTheAutomaticKeysOfVersion6) {
  ASSERT_OK_AND_ASSIGN(const auto model, ImportModel({.bytes = R"(
    FBXHeaderExtension: { FBXVersion: 6100 }
    Objects: { Model: "Model::hand", "Limb" { } }
    Connections: { Connect: "OO", "Model::hand", "Model::Scene" }
    Takes: { Take: "slide" { Model: "Model::hand" { Channel: "Transform" { Channel: "T" {
      Channel: "X" { Key: 0,0,U,a,n, 46186158000,100,U,a,n, 92372316000,100,U,a,n }
    } } } } })"}));
  EXPECT_NEAR(HandAt(*model, 0.25).x, 0.15625, 1e-3);
  EXPECT_NEAR(HandAt(*model, 1.25).x, 1, 1e-3) << "it does not overshoot";
}

TEST(Fbx, KeepsVolumeWithDualQuaternionsUnderAnUnevenScale) {
  // Both joints share the ribbon's middle edge, and the shoulder is twice as thick as it was.
  ASSERT_OK_AND_ASSIGN(const auto model,
                       FbxWithElbow(R"(P: "InheritType", "enum", "", "", 2)",
                                    {{R"("Skin" {)", R"("Skin" { SkinningType: "DualQuaternion")"},
                                     {R"("A", 1, 1, 1)", R"("A", 1, 2, 1)"},
                                     {"*2 { a: 4,5 }", "*4 { a: 2,3,4,5 }"},
                                     {"Weights: *2 { a: 1,1 }", "Weights: *4 { a: 1,1,1,1 }"}}));
  const std::vector<glm::vec3> bent = DeformedPositions(
      *model, model->parts.at(0), model->meshes[0].primitives.at(0), PoseInClip(*model, "0", 1));
  // It turns by half the bend and stays 0.2 m wide. Blending matrices would leave 0.14 m.
  EXPECT_THAT(bent, testing::Contains(IsNear(glm::vec3(0.0707, 1.0707, 0.75), 1e-3)));
  EXPECT_THAT(bent, testing::Contains(IsNear(glm::vec3(-0.0707, 0.9293, 0.75), 1e-3)));
}

TEST(Fbx, TakesABlendedSkinWithNoDualQuaternionsForALinearOne) {
  ExpectTheArm(ImportSample(
      "arm.fbx",
      {{R"("Skin" {)", R"("Skin" { SkinningType: "Blend" BlendWeights: *2 { a: 0,0 })"}}));
}

TEST(Fbx, ShowsBothSidesOfAMeshWithoutAMaterial) {
  ASSERT_OK_AND_ASSIGN(const auto model, ImportSample("arm.fbx", {{R"(C: "OO", 6, 4)", ""}}));
  EXPECT_TRUE(model->materials.at(model->meshes.at(0).primitives.at(0).material).double_sided);
}

TEST(Fbx, ReadsTransparencyAsEachToolWritesIt) {
  const auto property = [](const std::string& name, const std::string& value) {
    return "P: \"" + name + R"(", "", "", "", )" + value + " ";
  };
  const std::string defaults = R"(Definitions: { ObjectType: "Material" { PropertyTemplate: "" {
      Properties70: { )" + property("Opacity", "1") +
                               property("TransparentColor", "0,0,0") + "} } } } ";
  const std::pair<std::string, float> cases[] = {
      {property("TransparencyFactor", "0.6"), 0.4F},
      {property("TransparencyFactor", "0.6") + property("TransparentColor", "1,1,1"), 0.4F},
      {property("TransparencyFactor", "1") + property("TransparentColor", "0.6,0.6,0.6"), 0.4F},
      {property("TransparencyFactor", "1"), 1},
      {property("TransparencyFactor", "0.6") + property("Opacity", "0.9"), 0.9F}};
  for (const auto& [properties, alpha] : cases) {
    for (const std::string& definitions : {std::string(), defaults}) {
      const std::string material = R"("Material::paint", "" {)";
      ASSERT_OK_AND_ASSIGN(
          const auto model,
          ImportSample("arm.fbx",
                       {{material, absl::StrCat(material, "Properties70: { ", properties, "}")},
                        {"Objects: {", definitions + "Objects: {"}}));
      EXPECT_FLOAT_EQ(model->materials.at(0).base_color.a, alpha) << properties;
      EXPECT_EQ(model->materials[0].alpha_mode == AlphaMode::kBlend, alpha < 1);
    }
  }
}

TEST(Fbx, HidesWhatItsToolHides) {
  const std::string invisible = R"(P: "Visibility", "", "", "", 0 )";
  // The ribbon has a copy as its child.
  const auto hidden = [](const std::string& ribbon, const std::string& copy,
                         Replacements more = {}) {
    more.emplace_back(R"("Model::ribbon", "Mesh" {)",
                      R"("Model::ribbon", "Mesh" { Properties70: { )" + ribbon +
                          R"(} } Model: 30, "Model::copy", "Mesh" { Properties70: { )" + copy +
                          "}");
    more.emplace_back(R"(C: "OO", 8, 5)", R"(C: "OO", 30, 4 C: "OO", 5, 30)");
    const auto model = ImportSample("arm.fbx", more).value();
    std::vector<std::string> names;
    names.reserve(model->hidden_nodes.size());
    for (const int node : model->hidden_nodes) names.push_back(model->rig.skeleton.names[node]);
    return names;
  };
  using testing::ElementsAre;
  EXPECT_THAT(hidden("", ""), ElementsAre());
  EXPECT_THAT(hidden("", invisible), ElementsAre("copy"));
  EXPECT_THAT(hidden(invisible, ""), ElementsAre("ribbon"));
  EXPECT_THAT(hidden(invisible, R"(P: "Visibility Inheritance", "", "", "", 0 )"),
              ElementsAre("ribbon.mesh"));
  EXPECT_THAT(hidden(R"(P: "Show", "", "", "", 0 )", ""), ElementsAre("ribbon.mesh"));
  EXPECT_THAT(hidden(invisible, "", {{"FBXVersion", R"(Creator: "Blender 4" FBXVersion)"}}),
              ElementsAre("ribbon.mesh"));
  // The clip shows it later.
  EXPECT_THAT(hidden(invisible, "", {{R"(13, 2, "Lcl Rotation")", R"(13, 4, "Visibility")"}}),
              ElementsAre());

  const std::string ribbon = R"("Model::ribbon", "Mesh" {)";
  EXPECT_THAT(ImportSample("arm.fbx", {{ribbon, ribbon + "Properties70: { " + invisible + "}"}})
                  .value()
                  ->warnings,
              ElementsAre(testing::HasSubstr("all of its meshes are hidden")));
}

TEST(Fbx, WarnsOfWhatWouldChangeThePose) {
  ASSERT_OK_AND_ASSIGN(
      const auto model,
      ImportSample("arm.fbx", {{"Objects: {", R"(Objects: { Constraint: 20, "C::aim", "Aim")"}}));
  EXPECT_THAT(model->warnings, testing::ElementsAre(testing::HasSubstr("bake the animation")));

  // Maya moves a skinned mesh by its own node too, and other tools do not.
  const std::pair<Replacements, const char*> cases[] = {
      {{{R"(13, 2, "Lcl)", R"(13, 4, "Lcl)"}}, "ignores its own keys"},
      {{{R"(C: "OO", 5, 4)", R"(C: "OO", 5, 4 C: "OO", 5, 3)"}}, "copies"}};
  for (const auto& [change, warning] : cases) {
    EXPECT_THAT(ImportSample("arm.fbx", change).value()->warnings,
                testing::ElementsAre(testing::HasSubstr(warning)));
  }
}

TEST(Fbx, NamesWhatIsWrong) {
  EXPECT_THAT(ImportSample("arm.fbx", {{"FBXVersion: 7400", "FBXVersion: 5000"}}),
              FailsWith("UNSUPPORTED_VERSION", "6.1"));
  EXPECT_THAT(ImportSample("arm.fbx", {{"5,-5", "9,-5"}}), FailsWith("INVALID_MODEL", "vertex 9"));
  EXPECT_THAT(ImportSample("arm.fbx", {{R"("OO", 1, 0)", R"("OO", 1, 3)"}}),
              FailsWith("INVALID_MODEL", "its own ancestor"));
}

}  // namespace
}  // namespace orrery::assets
