// Runs released example programs against the present SDK and server. The tests in
// tests/client/python run those in Python.

#include <filesystem>

#include "orrery/v1/world.pb.h"
#include "tests/e2e/harness/certificate.h"
#include "tests/e2e/harness/decoded_picture.h"
#include "tests/e2e/harness/test_server.h"
#include "tests/support/files.h"
#include "tests/support/matchers.h"

namespace orrery {
namespace {

using testing::HasSubstr;

std::string Example(const std::string& name) {
  return std::filesystem::absolute("tests/released/examples/" + name);
}

TEST(ReleasedExamplesTest, ThePlayerArrives) {
  const TestServer server;
  ASSERT_OK(server.Do("CreateWorld", R"({"name": "w", "pace": 5})"));
  ASSERT_OK(server.Do("Apply", R"({"world": "w", "commands": [
    {"spawn": {"name": "goal", "transform": {"position": [10, 0, 31]}}}]})"));
  Process player("released-player", {server.grpc_address(), "w"});
  EXPECT_EQ(player.Wait(), 0);
  EXPECT_THAT(player.output(), testing::EndsWith("meets goal\narrived\n"));
}

TEST(ReleasedExamplesTest, CurlSavesThreePictures) {
  const TestServer server;
  const TemporaryFolder folder;
  Process script(Example("pictures.sh"),
                 {folder.Write("walker.glb", server.Get("/v1/models/walker/model.glb").body),
                  folder.path() / "out", "http://" + server.http_address()});
  ASSERT_EQ(script.Wait(), 0) << script.output() << script.errors();
  const auto saved = [&](const char* name) { return FileContents(folder.path() / "out" / name); };
  EXPECT_GT(OpaquePixels(DecodePicture(saved("thumbnail.png"))), 1000);
  EXPECT_EQ(DecodePicture(saved("snapshot.jpg")).width, 640);
  EXPECT_THAT(saved("preview.webp"), HasSubstr("ANMF"));
}

TEST(ReleasedExamplesTest, GrpcurlSubscribesByReflection) {
  if (Process("/bin/sh", {"-c", "command -v grpcurl"}).Wait() != 0) GTEST_SKIP() << "no grpcurl";
  const TestServer server({"--demo"});
  const Process script(Example("subscribe.sh"), {server.grpc_address()});
  EXPECT_TRUE(script.WaitForOutput("windmill-0-blades")) << script.errors();
  EXPECT_TRUE(script.WaitForOutput("\"rotations\"")) << script.errors();
}

TEST(ReleasedExamplesTest, TheSceneLoads) {
  const TestServer server;
  Process command("orrery",
                  {"--server", server.grpc_address(), "scene", "load", Example("park.yaml")});
  ASSERT_EQ(command.Wait(), 0) << command.errors();
  ASSERT_OK_AND_ASSIGN(const auto park, server.Call<v1::World>("GetWorld", R"({"name": "park"})"));
  EXPECT_EQ(park.entity_count(), 102);
}

TEST(ReleasedManualTest, TheFirstProgramPrintsWhatEntersItsView) {
  const TestServer server;
  ASSERT_OK(server.Do("CreateWorld", R"({"name": "demo"})"));
  ASSERT_OK(server.Do("Apply", R"({"world": "demo", "commands": [{"spawn": {"name": "near"}}]})"));
  const Process program("released-first-program", {}, {{"ORRERY_SERVER", server.grpc_address()}});
  EXPECT_TRUE(program.WaitForOutput("near\n")) << program.errors();
}

TEST(ReleasedManualTest, TheFragmentsRunOverTls) {
  const TestCertificate tls;
  const TestServer server(tls.flags(), {}, {.ca_file = tls.file()});
  const TemporaryFolder folder;
  folder.Write("Fox.glb", server.Get("/v1/models/walker/model.glb").body);
  folder.Write("wood.yaml",
               "commands: [{spawn: {name: vixen, model: fox, transform: {position: [4, 0, 0]}}}]");
  Process program(
      "released-fragments", {folder.path()},
      {{"ORRERY_SERVER", server.grpc_address()}, {"GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", tls.file()}});
  EXPECT_EQ(program.Wait(), 0) << program.errors();
  EXPECT_EQ(program.output(), "has nodes 1\nfox at 4, posed 1\n");
}

}  // namespace
}  // namespace orrery
