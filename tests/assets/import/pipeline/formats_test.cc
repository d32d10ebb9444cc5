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
  for (const char* accented : {"\xC3\xA9paule", "\xE9paule"}) {
    const char* const name = GetParam() == "arm.obj" ? "ribbon" : "shoulder";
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
                         testing::Values("arm.fbx", "arm.x", "arm.dae", "arm.bvh", "arm.obj"),
                         [](const auto& test) { return test.param.substr(4); });

TEST(Formats, ThatAreNoModelSayWhatTheyAre) {
  const auto import = [](const char* name, const char* text) {
    return ImportModel({.filename = name, .bytes = text});
  };
  EXPECT_THAT(import("a.blend", "BLENDER-v300"), FailsWith("UNKNOWN_FORMAT", "FBX"));
  EXPECT_THAT(import("a.fbx", "version https://git-lfs.github.com/spec/v1"),
              FailsWith("INVALID_MODEL", "git lfs pull"));
  for (const char* name : {"a.fbx", "a.x", "a.dae", "a.bvh", "a.obj", "a.gltf"}) {
    EXPECT_THAT(import(name, "<html>404 Not Found</html>"), FailsWith("INVALID_MODEL", "")) << name;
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
