#include "assets/packed/packed_model.h"

#include "assets/compiled/compiled.h"
#include "assets/import/source/image.h"
#include "render/encode/encode.h"
#include "sim/model/compile/compile.h"
#include "tests/fixtures/arm.h"
#include "tests/support/matchers.h"

namespace orrery::assets {
namespace {

// Every alpha occurs, so colours under transparent pixels have to survive too.
render::Frame Gradient(int width, int height) {
  render::Frame frame{.width = width, .height = height};
  for (int i = 0; i < width * height * 4; ++i) frame.rgba.push_back(i / 4 % width * (1 + i % 4));
  return frame;
}

std::shared_ptr<const Model> ArmWith(Image image) {
  Asset arm = ArmAsset();
  arm.images[0] = std::move(image);
  return CompileModel(std::move(arm)).value();
}

TEST(PackedModelTest, EveryKindOfImageComesBackExactlyFromFewBytes) {
  const render::Frame frame = Gradient(512, 300);
  const Image jpeg = DecodeImage(render::EncodeJpeg(frame).value()).value();
  Image edited = jpeg;
  edited.rgba[5] ^= 1;
  const std::vector<std::pair<std::string, Image>> images = {
      {"PNG", DecodeImage(render::EncodePng(frame).value()).value()},
      {"JPEG", jpeg},
      {"no file", {frame.width, frame.height, frame.rgba}},
      {"a file of other pixels", edited},
      {"an unreadable file", {frame.width, frame.height, frame.rgba, "junk"}}};
  for (const auto& [name, image] : images) {
    const std::shared_ptr<const Model> model = ArmWith(image);
    ASSERT_OK_AND_ASSIGN(const std::string packed, PackModel(*model));
    EXPECT_LT(packed.size(), frame.rgba.size() / 5) << name;
    ASSERT_OK_AND_ASSIGN(const auto unpacked, UnpackModel(packed));
    EXPECT_TRUE(SaveCompiledModel(*unpacked) == SaveCompiledModel(*model)) << name;
  }
}

TEST(PackedModelTest, ADigestIsThatOfTheCompiledBytes) {
  EXPECT_EQ(ContentHash("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  const std::string compiled = SaveCompiledModel(*ArmModel());
  const CompiledDigest digest = DigestOf(*ArmModel());
  EXPECT_EQ(digest.hash, ContentHash(compiled));
  EXPECT_EQ(digest.bytes, compiled.size());
}

TEST(PackedModelTest, EveryTruncationIsRefused) {
  ASSERT_OK_AND_ASSIGN(const std::string packed, PackModel(*ArmModel()));
  for (size_t size = 0; size < packed.size(); ++size) {
    ASSERT_THAT(UnpackModel(packed.substr(0, size)), FailsWith("BAD_COMPILED_MODEL", "")) << size;
  }
}

}  // namespace
}  // namespace orrery::assets
