// A model with companions: in a zip, and as a client gathers it from a disk.

#include <absl/strings/str_replace.h>

#include "assets/bundle/gather.h"
#include "tests/assets/import/gltf/file/gltf_file.h"
#include "tests/assets/import/support/samples.h"
#include "tests/support/files.h"
#include "tests/support/matchers.h"

namespace orrery::assets {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// A triangle with a material that reads each of `images`.
std::string GltfNaming(const std::vector<std::string>& images) {
  GltfFile file;
  file.SetInPrimitive("material", 0);
  const char* const slots[] = {"emissiveTexture", "occlusionTexture"};
  for (int i = 0; i < std::ssize(images); ++i) {
    file.Set(absl::StrFormat("/materials/0/%s/index", slots[i]), i);
    file.Set(absl::StrFormat("/textures/%d/source", i), i);
    file.Set(absl::StrFormat("/images/%d/uri", i),
             '"' + absl::StrReplaceAll(images[i], {{"\\", "\\\\"}}) + '"');
  }
  return file.Text();
}

// A model in the folder "art", and whatever else it takes to name `texture`.
std::vector<ZipEntry> ModelNaming(const std::string& format, const std::string& texture) {
  const Replacements rename = {{"paint.png", texture}};
  if (format == "gltf") return {{"art/arm.gltf", GltfNaming({texture})}};
  if (format != "obj") return {{"art/arm." + format, Sample("arm." + format, rename)}};
  return {{"art/arm.obj", Sample("arm.obj")}, {"art/arm.mtl", Sample("arm.mtl", rename)}};
}

ImportResult ImportFromDisk(const std::vector<ZipEntry>& files) {
  const TemporaryFolder folder;
  for (const ZipEntry& file : files) folder.Write(file.path, file.bytes);
  return ImportModelFile(folder.path() / files[0].path);
}

class Companions : public testing::TestWithParam<std::string> {};

TEST_P(Companions, AreFoundHoweverTheyAreNamed) {
  const std::pair<std::string, std::string> cases[] = {
      {"maps/oak.png", "art/maps/oak.png"},
      {"wood\\oak.png", "art/wood/oak.png"},
      {".\\WOOD\\Oak.PNG", "art/wood/oak.png"},
      {"old wood/dark oak.png", "art/old wood/dark oak.png"},
      {"old%20wood/dark%20oak.png", "art/old wood/dark oak.png"},
      {"100%.png", "art/100%.png"},
      {"chêne.png", "art/che\xCC\x82ne.png"},
      {"../shared/oak.png", "shared/oak.png"},
      {"C:\\Users\\artist\\wood\\oak.png", "art/wood/oak.png"},
      {"/home/artist/oak.png", "art/textures/oak.png"},
      {"file:///C:/My%20Art/oak.png", "art/oak.png"},
      {"oak.tga", "art/oak.png"},
  };
  for (const auto& [reference, path] : cases) {
    SCOPED_TRACE(reference);
    std::vector<ZipEntry> files = ModelNaming(GetParam(), reference);
    files.push_back({path, GreyPng(10)});
    files.push_back({"art/other.png", GreyPng(20)});
    files.push_back({"unrelated/deep/oak.png", GreyPng(30)});
    for (const ImportResult& result : {ImportZip(files), ImportFromDisk(files)}) {
      ASSERT_OK_AND_ASSIGN(const auto model, result);
      EXPECT_THAT(model->warnings, testing::IsEmpty());
      ASSERT_EQ(model->images.size(), 1);
      EXPECT_EQ(model->images[0].rgba[0], 10);
    }
  }
}

TEST_P(Companions, OutsideTheBundleAreNeverReadAndOnlyWarnedOf) {
  const TemporaryFolder folder;
  const std::string outside = folder.Write("private/photo.png", GreyPng());
  for (const std::string& reference :
       {outside, "file://" + outside, "../../../../../../../.." + outside}) {
    const std::vector<ZipEntry> files = ModelNaming(GetParam(), reference);
    for (const ImportResult& result : {ImportZip(files), ImportFromDisk(files)}) {
      ASSERT_OK_AND_ASSIGN(const auto model, result);
      EXPECT_THAT(model->images, testing::IsEmpty()) << reference;
      EXPECT_THAT(model->warnings, ElementsAre(HasSubstr("photo.png")));
    }
  }
}

TEST_P(Companions, ThatAreDamagedAreOnlyWarnedOf) {
  std::vector<ZipEntry> files = ModelNaming(GetParam(), "oak.png");
  files.push_back({"art/oak.png", GreyPng().substr(0, 50)});
  ASSERT_OK_AND_ASSIGN(const auto model, ImportZip(files));
  EXPECT_THAT(model->warnings, ElementsAre(HasSubstr("\"oak.png\" is left out")));
}

TEST_P(Companions, AreMeasuredBeforeTheyAreDecoded) {
  std::string claims_much = GreyPng();
  claims_much[18] = claims_much[22] = 0x30;  // 12,290 pixels each way.
  std::vector<ZipEntry> files = ModelNaming(GetParam(), "oak.png");
  files.push_back({"art/oak.png", claims_much});
  EXPECT_THAT(ImportZip(files), FailsWith("TEXTURE_TOO_LARGE", "--max-texture-side"));
  EXPECT_THAT(ImportZip(files, {.max_texture_side = 16384, .max_texture_bytes = 500 << 20}),
              FailsWith("TEXTURE_TOO_LARGE", "--max-texture-bytes"));
}

INSTANTIATE_TEST_SUITE_P(Formats, Companions,
                         testing::Values("gltf", "fbx", "x", "dae", "obj", "ply"),
                         [](const auto& test) { return test.param; });

TEST(Bundles, CountTexturesTogether) {
  const std::string one_mb = GreyPng(0, 512, 512);
  const std::vector<ZipEntry> files = {
      {"a.gltf", GltfNaming({"a.png", "b.png"})}, {"a.png", one_mb}, {"b.png", one_mb}};
  EXPECT_OK(ImportZip(files, {.max_texture_bytes = 2 << 20}));
  EXPECT_THAT(ImportZip(files, {.max_texture_bytes = 1 << 20}),
              FailsWith("TEXTURE_TOO_LARGE", "1 MiB"));
}

TEST(Bundles, PickTheOnlyModelOrAskWhich) {
  const auto import = [](const char* filename, const std::vector<ZipEntry>& files) {
    return ImportModel({.filename = filename, .bytes = WriteZip(files).value()});
  };
  std::vector<ZipEntry> files = {{"notes.txt", "hello"}, {"__MACOSX/art/._arm.x", "junk"}};
  EXPECT_THAT(import("", files), FailsWith("NO_MODEL_IN_ZIP", "holds no"));
  files.push_back({"art\\arm.x", Sample("arm.x")});
  EXPECT_OK(import("download.zip", files));
  files.push_back({"art/arm.bvh", Sample("arm.bvh")});
  EXPECT_THAT(import("", files), FailsWith("SEVERAL_MODELS_IN_ZIP", "art/arm.bvh"));
  EXPECT_THAT(import("leg.x", files), FailsWith("NO_MODEL_IN_ZIP", "art/arm.x"));
  EXPECT_EQ(import("ARM.X", files).value()->rig.clips.at(0).name, "bend");
}

std::string Zip(const std::vector<ZipEntry>& files) { return WriteZip(files).value(); }

TEST(Bundles, OpenTheZipsWithinThem) {
  const std::string source = Zip({{"arm.x", Sample("arm.x")}});
  const std::string download = Zip({{"source/a.zip", source}, {"textures/paint.png", GreyPng()}});
  for (const char* filename : {"", "a.zip", "arm.x", "source/a/arm.x"}) {
    ExpectTheArm(ImportModel({.filename = filename, .bytes = download}));
  }
  ExpectTheArm(ImportModel({.bytes = Zip({{"all.zip", download}})}));
  EXPECT_THAT(ImportModel({.bytes = Zip({{"a.zip", source}, {"b.zip", source}})}),
              FailsWith("SEVERAL_MODELS_IN_ZIP", "b/arm.x"));
  EXPECT_THAT(ImportModel({.bytes = Zip({{"source/a.rar", "Rar!"}, {"a.png", GreyPng()}})}),
              FailsWith("NO_MODEL_IN_ZIP", "source/a.rar"));
}

TEST(Bundles, PreferAModelToItsCopiesForPrintingAndItsBackups) {
  ExpectTheArm(ImportModel({.bytes = Zip({{"arm.x", Sample("arm.x")},
                                          {"arm.stl", Sample("arm.stl")},
                                          {"old.zip", Zip({{"arm.obj", Sample("arm.obj")}})},
                                          {"paint.png", GreyPng()}})}));
}

TEST(Bundles, CountTheZipsWithinThemTogether) {
  const std::string part = Zip({{"zeros", std::string(600 << 10, '\0')}});
  const std::string both = Zip({{"a.zip", part}, {"b.zip", part}});
  EXPECT_THAT(ImportModel({.bytes = both}, {.max_unpacked_bytes = 1 << 20}),
              FailsWith("BUNDLE_TOO_LARGE", "1 MiB"));
  EXPECT_THAT(ImportModel({.bytes = both}, {.max_files = 3}),
              FailsWith("BUNDLE_TOO_LARGE", "more than 3 files"));
  std::string deep = Zip({{"arm.x", Sample("arm.x")}});
  for (int i = 0; i < 4; ++i) deep = Zip({{"a.zip", deep}});
  EXPECT_THAT(ImportModel({.bytes = deep}), FailsWith("NO_MODEL_IN_ZIP", "more than 3 deep"));
}

TEST(Bundles, AreBoundedAndKeepEveryPathInside) {
  const std::vector<ZipEntry> files = {{"arm.x", Sample("arm.x")},
                                       {"../../etc/zeros", std::string(2 << 20, '\0')}};
  EXPECT_THAT(ImportZip(files, {.max_unpacked_bytes = 1 << 20}),
              FailsWith("BUNDLE_TOO_LARGE", "--max-unpacked-bytes"));
  EXPECT_THAT(ImportZip(files, {.max_files = 1}),
              FailsWith("BUNDLE_TOO_LARGE", "--max-bundle-files"));
  const std::string zip = WriteZip(files).value();
  EXPECT_EQ(ReadZip(zip, 3 << 20, 2).value().at(1).path, "etc/zeros");
  EXPECT_THAT(ImportModel({.bytes = zip.substr(0, zip.size() / 2)}), FailsWith("BAD_ZIP", ""));
}

TEST(Gathering, SendsOnlyCompanionsAndAlwaysTheSameBytes) {
  const TemporaryFolder folder;
  const auto model = folder.Write("a.gltf", GltfNaming({"secret.txt", "link.png"}));
  std::filesystem::create_symlink(folder.Write("secret.txt", "password"),
                                  folder.path() / "link.png");
  EXPECT_EQ(GatherModel(model).value().bytes, FileContents(model));

  folder.Write("a.gltf", GltfNaming({"a.png"}));
  const auto texture = folder.Write("a.png", GreyPng());
  const std::string first = GatherModel(model).value().bytes;
  EXPECT_EQ(ReadZip(first, 1 << 20, 9).value().size(), 2);
  std::filesystem::last_write_time(texture, {});
  EXPECT_TRUE(GatherModel(model).value().bytes == first);
  EXPECT_THAT(GatherModel(folder.path() / "b.gltf"), FailsWith("FILE_NOT_FOUND", "b.gltf"));
}

}  // namespace
}  // namespace orrery::assets
