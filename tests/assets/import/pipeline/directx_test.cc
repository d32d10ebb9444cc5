#include <zlib.h>

#include "tests/assets/import/support/samples.h"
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

}  // namespace
}  // namespace orrery::assets
