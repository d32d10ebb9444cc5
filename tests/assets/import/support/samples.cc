#include "tests/assets/import/support/samples.h"

#include <absl/strings/str_replace.h>

#include "render/encode/encode.h"
#include "sim/model/deform.h"
#include "tests/conformance/reference/clip_pose.h"
#include "tests/support/files.h"
#include "tests/support/matchers.h"

namespace orrery::assets {

std::string Sample(const std::string& name, const Replacements& replacements) {
  std::string text = FileContents("tests/assets/import/samples/" + name);
  for (const auto& [from, to] : replacements) {
    EXPECT_GT(absl::StrReplaceAll({{from, to}}, &text), 0) << name << " has no " << from;
  }
  return text;
}

std::string GreyPng(uint8_t level, int width, int height) {
  render::Frame frame{.width = width, .height = height};
  frame.rgba.assign(size_t{4} * width * height, level);
  for (size_t alpha = 3; alpha < frame.rgba.size(); alpha += 4) frame.rgba[alpha] = 255;
  return render::EncodePng(frame).value();
}

ImportResult ImportZip(const std::vector<ZipEntry>& files, const BundleLimits& limits) {
  return ImportModel({.filename = files[0].path, .bytes = WriteZip(files).value()}, limits);
}

ImportResult ImportWhole(const std::string& name, const std::string& bytes) {
  return ImportZip({{name, bytes}, {"paint.png", GreyPng()}, {"arm.mtl", Sample("arm.mtl")}});
}

ImportResult ImportSample(const std::string& name, const Replacements& replacements) {
  return ImportWhole(name, Sample(name, replacements));
}

glm::dmat4 NodeAt(const Model& model, const std::string& node, double time,
                  const std::string& clip) {
  return PoseInClip(model, clip, time).matrices[model.rig.FindNode(node).value()];
}

glm::dvec3 HandAt(const Model& model, double time, const std::string& clip) {
  return NodeAt(model, "hand", time, clip)[3];
}

std::vector<std::array<glm::vec3, 3>> TrianglesOf(const Model& model) {
  const Pose rest = PoseInClip(model, std::nullopt, 0);
  std::vector<std::array<glm::vec3, 3>> triangles;
  for (const Part& part : model.parts) {
    glm::mat4 matrix = rest.matrices[part.node];
    if (part.skin != kNone) {
      const Skin& skin = model.skins[part.skin];
      matrix = rest.matrices[skin.joints[0]] * skin.inverse_bind_matrices[0];
    }
    for (const Primitive& primitive : model.meshes[part.mesh].primitives) {
      const std::vector<glm::vec3> at = DeformedPositions(model, part, primitive, rest);
      const std::vector<uint32_t>& indices = primitive.indices;
      for (size_t i = 0; primitive.topology == Topology::kTriangles && i < indices.size(); i += 3) {
        triangles.push_back({at[indices[i]], at[indices[i + 1]], at[indices[i + 2]]});
        if (glm::determinant(matrix) < 0) std::swap(triangles.back()[1], triangles.back()[2]);
      }
    }
  }
  return triangles;
}

void ExpectTheArm(const ImportResult& result) {
  ASSERT_OK(result);
  const Model& model = **result;
  EXPECT_THAT(model.warnings, testing::IsEmpty());
  ASSERT_EQ(model.rig.clips.size(), 1);
  EXPECT_NEAR(model.rig.clips[0].duration, 1, 1e-5);
  EXPECT_THAT(HandAt(model, 0), IsNear(glm::dvec3(0, 2, 0), 1e-3));
  EXPECT_THAT(HandAt(model, 1.0 / 3), IsNear(glm::dvec3(-0.5, 1.866, 0), 1e-3));
  EXPECT_THAT(HandAt(model, 1), IsNear(glm::dvec3(-1, 1, 0), 1e-3));
  // The unit is not left in the joints, where a prop would inherit it.
  EXPECT_NEAR(glm::length(NodeAt(model, "hand", 1)[0]), 1, 1e-4);

  const Box bent = TriangleBounds(model, PoseInClip(model, "0", 1));
  EXPECT_THAT(bent.min, IsNear(glm::dvec3(-1, 0, 0.5), 1e-3));
  EXPECT_THAT(bent.max, IsNear(glm::dvec3(0.1, 1.1, 0.5), 1e-3));

  const Primitive& ribbon = model.meshes.at(0).primitives.at(0);
  ASSERT_EQ(ribbon.indices.size(), 12);
  EXPECT_EQ(model.materials.at(ribbon.material).base_color_texture.image, 0);
  const std::vector<glm::vec3> at_rest =
      DeformedPositions(model, model.parts.at(0), ribbon, PoseInClip(model, std::nullopt, 0));
  const auto corner = [&](int i) { return at_rest[ribbon.indices[i]]; };
  EXPECT_GT(glm::cross(corner(1) - corner(0), corner(2) - corner(0)).z, 0) << "it faces +Z";
  for (size_t i = 0; i < at_rest.size(); ++i) {
    EXPECT_EQ(ribbon.uvs[0].at(i), at_rest[i].y > 1.5 ? glm::vec2(1, 0) : glm::vec2(0, 1));
  }
}

}  // namespace orrery::assets
