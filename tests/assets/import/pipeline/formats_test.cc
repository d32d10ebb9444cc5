// What holds for every format.

#include <absl/strings/str_replace.h>

#include "assets/bundle/format.h"
#include "assets/compiled/compiled.h"
#include "tests/assets/import/support/samples.h"
#include "tests/support/matchers.h"

namespace orrery::assets {
namespace {

std::string Utf16(std::string_view ascii) {
  std::string wide = "\xFF\xFE";
  for (const char letter : ascii) wide += {letter, '\0'};
  return wide;
}

std::string HashOf(const ImportResult& result) {
  return result.ok() ? ContentHash(SaveCompiledModel(**result)) : result.status().ToString();
}

class EveryFormat : public testing::TestWithParam<std::string> {};

TEST_P(EveryFormat, ReadsTheSameHoweverItWasSaved) {
  const std::string text = Sample(GetParam());
  const ImportResult clean = ImportWhole(GetParam(), text);
  ASSERT_OK(clean);
  const auto with = [&](const char* from, const char* to) {
    return absl::StrReplaceAll(text, {{from, to}});
  };
  const std::pair<const char*, std::string> savings[] = {
      {"a byte-order mark", "\xEF\xBB\xBF" + text},
      {"UTF-16", Utf16(text)},
      {"CRLF", with("\n", "\r\n")},
      {"CR", with("\n", "\r")},
      {"blank lines", "\n" + with("\n", "\n\n")},
      {"trailing spaces", with("\n", " \t\n")},
      {"indented", with("\n", "\n\t")},
      {"no last new line", text.substr(0, text.size() - 1)},
      {"exponents", with("0.0 ", "0.0E+00 ")},
      {"bare points", with("0.0 ", "0. ")},
      {"no leading zeros", with(" 0.5", " .5")},
      {"plus signs", with(" 0.5", " +0.5")},
  };
  for (const auto& [how, saved] : savings) {
    EXPECT_EQ(HashOf(ImportWhole(GetParam(), saved)), HashOf(clean)) << how;
  }
}

TEST_P(EveryFormat, KeepsAccentsInEitherEncoding) {
  if (GetParam() == "arm.ply") GTEST_SKIP() << "PLY has no names";
  for (const char* accented : {"\xC3\xA9paule", "\xE9paule"}) {
    const char* const name =
        GetParam() == "arm.obj" || GetParam() == "arm.stl" ? "ribbon" : "shoulder";
    ASSERT_OK_AND_ASSIGN(const auto model, ImportSample(GetParam(), {{name, accented}}));
    EXPECT_OK(model->rig.FindNode("épaule"));
  }
}

TEST_P(EveryFormat, IsKnownByItsContentBeforeItsName) {
  const std::string text = Sample(GetParam());
  EXPECT_EQ(DetectFormat("", text), FormatByName(GetParam()));
  EXPECT_EQ(DetectFormat("arm.glb", text), FormatByName(GetParam()));
  EXPECT_OK(ImportModel({.filename = "upload.bin", .bytes = text}));
}

TEST_P(EveryFormat, SurvivesCompiling) {
  ASSERT_OK_AND_ASSIGN(const auto model, ImportSample(GetParam()));
  const std::string bytes = SaveCompiledModel(*model);
  EXPECT_EQ(HashOf(LoadCompiledModel(bytes)), ContentHash(bytes));
}

INSTANTIATE_TEST_SUITE_P(Samples, EveryFormat,
                         testing::Values("arm.fbx", "arm.x", "arm.dae", "arm.bvh", "arm.obj",
                                         "arm.stl", "arm.ply"),
                         [](const auto& test) { return test.param.substr(4); });

TEST(Formats, ThatAreNoModelSayWhatTheyAre) {
  const auto import = [](const char* name, const char* text) {
    return ImportModel({.filename = name, .bytes = text});
  };
  EXPECT_THAT(import("a.blend", "BLENDER-v300"), FailsWith("UNKNOWN_FORMAT", "FBX"));
  EXPECT_THAT(import("a.fbx", "version https://git-lfs.github.com/spec/v1"),
              FailsWith("INVALID_MODEL", "git lfs pull"));
  for (const char* name :
       {"a.fbx", "a.x", "a.dae", "a.bvh", "a.obj", "a.gltf", "a.stl", "a.ply", "a.3mf"}) {
    EXPECT_THAT(import(name, "<html>404 Not Found</html>"), FailsWith("INVALID_MODEL", "")) << name;
  }
}

TEST(Formats, WithNothingToDrawSaySo) {
  const std::pair<const char*, const char*> files[] = {
      {"a.gltf", R"({"asset": {"version": "2.0"}, "nodes": [{"name": "camera"}]})"},
      {"a.stl", "solid a\nendsolid a\n"},
      {"a.ply", "ply\nformat ascii 1.0\nelement vertex 0\nend_header\n"},
      {"a.x", "xof 0303txt 0032\nFrame a {\n}\n"}};
  for (const auto& [name, text] : files) {
    ASSERT_OK_AND_ASSIGN(const auto model, ImportModel({.filename = name, .bytes = text}));
    EXPECT_THAT(model->warnings, testing::ElementsAre(testing::HasSubstr("nothing to draw")))
        << name;
  }
}

TEST(CompiledModel, RefusesEveryTruncationAndOtherVersions) {
  ASSERT_OK_AND_ASSIGN(const auto model, ImportSample("arm.x"));
  std::string bytes = SaveCompiledModel(*model);
  for (size_t size = 0; size < bytes.size(); ++size) {
    ASSERT_THAT(LoadCompiledModel(bytes.substr(0, size)), FailsWith("BAD_COMPILED_MODEL", ""));
  }
  bytes[8] = kCompiledModelVersion + 1;
  EXPECT_THAT(LoadCompiledModel(bytes), FailsWith("COMPILED_MODEL_VERSION", "upgrade"));
}

}  // namespace
}  // namespace orrery::assets
