// Runs client/examples. `./dev test-packages` runs the one that needs grpcurl.

#include "assets/export/glb.h"
#include "tests/e2e/harness/decoded_picture.h"
#include "tests/e2e/harness/test_server.h"
#include "tests/fixtures/arm.h"
#include "tests/support/files.h"
#include "tests/support/matchers.h"

namespace orrery {
namespace {

TEST(ExamplesTest, ThePlayerMeetsWhatIsOnItsWay) {
  const TestServer server;
  ASSERT_OK(server.Do("CreateWorld", R"({"name": "w", "pace": 5})"));
  ASSERT_OK(server.Do("Apply", R"({"world": "w", "commands": [
    {"spawn": {"name": "start", "transform": {"position": [-10, 0, 31]}}},
    {"spawn": {"name": "goal", "transform": {"position": [10, 0, 31]}}},
    {"spawn": {"name": "afar"}}]})"));
  Process player("player", {server.grpc_address(), "w"});
  EXPECT_EQ(player.Wait(), 0);
  EXPECT_THAT(player.output(),
              testing::AllOf(testing::HasSubstr("meets start"), testing::HasSubstr("leaves start"),
                             testing::EndsWith("meets goal\narrived\n"),
                             testing::Not(testing::HasSubstr("afar"))));
}

TEST(ExamplesTest, CurlSavesThreePictures) {
  const TestServer server;
  const TemporaryFolder folder;
  Process script(std::filesystem::absolute("client/examples/pictures.sh").string(),
                 {folder.Write("my arm.glb", assets::ExportGlb(*ArmModel()).value()),
                  folder.path() / "out", "http://" + server.http_address()});
  ASSERT_EQ(script.Wait(), 0) << script.output() << script.errors();
  const auto saved = [&](const char* name) { return FileContents(folder.path() / "out" / name); };
  EXPECT_GT(OpaquePixels(DecodePicture(saved("thumbnail.png"))), 2000);
  EXPECT_EQ(DecodePicture(saved("snapshot.jpg")).width, 640);
  EXPECT_NE(saved("preview.webp").find("ANMF"), std::string::npos);
}

}  // namespace
}  // namespace orrery
