#include <zlib.h>

#include "assets/import/fbx/record.h"
#include "tests/assets/import/support/samples.h"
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
