// Loading scenes into a server. tests/proto/scene has the reading of them.

#include "assets/export/glb.h"
#include "client/cpp/client.h"
#include "tests/e2e/harness/test_server.h"
#include "tests/fixtures/arm.h"
#include "tests/support/files.h"
#include "tests/support/matchers.h"

namespace orrery::client {
namespace {

constexpr char kWorkshop[] = R"(world: {name: shop, paused: true}
models:
  arm: parts/arm.glb
commands:
  - scatter:
      entity: {name: robot, model: arm, animation: bend}
      count: 50
      seed: 7
      box: {min: [10, 0, 10], max: [30, 0, 20]}
      paths: {radius: 3, speed: [1, 2]}
)";

class ScenesTest : public testing::Test {
 protected:
  ScenesTest() { folder.Write("parts/arm.glb", assets::ExportGlb(*ArmModel()).value()); }

  static std::vector<glm::dvec3> Positions(const Client& client, const std::string& world) {
    const v1::ListEntitiesResponse list = client.ListEntities(world).value();
    std::vector<glm::dvec3> positions;
    for (const v1::Entity& entity : list.entities()) {
      const v1::Vec3& position = entity.world_transform().position();
      positions.emplace_back(position.x(), position.y(), position.z());
    }
    return positions;
  }

  TemporaryFolder folder;
};

TEST_F(ScenesTest, ScattersTheSameFromTheServersFlagAndFromAClient) {
  const std::filesystem::path file = folder.Write("shop.yaml", kWorkshop);
  const TestServer server({"--scene", file});
  const Client client(server.grpc_address());
  ASSERT_OK_AND_ASSIGN(const LoadedScene twin, client.LoadScene(file, {.world = "twin"}));
  EXPECT_EQ(twin.entity_count, 50);
  EXPECT_THAT(twin.models, testing::ElementsAre("arm"));

  const std::vector<glm::dvec3> before = Positions(client, "shop");
  EXPECT_EQ(Positions(client, "twin"), before);
  ASSERT_OK(client.Step("shop", 3));
  const std::vector<glm::dvec3> after = Positions(client, "shop");
  for (size_t i = 0; i < 50; ++i) {
    EXPECT_THAT(before.at(i), IsNear(glm::clamp(before[i], {10, 0, 10}, {30, 0, 20}), 1));
    EXPECT_THAT(glm::distance(before[i], after.at(i)), testing::DoubleNear(0.15, 0.1));
  }
  EXPECT_THAT(client.LoadScene(file), FailsWith("WORLD_EXISTS", "shop.yaml:1: world: "));
  EXPECT_EQ(client.GetWorld("shop").value().tick(), 3);
}

TEST_F(ScenesTest, TheServersRefusalGetsALineAndLeavesNothingBehind) {
  const TestServer server;
  const Client client(server.grpc_address());
  const auto load = [&](const std::string& text) {
    return client.LoadScene(folder.Write("s.yaml", text));
  };
  const std::string workshop = kWorkshop;
  EXPECT_THAT(load(workshop + "  - spawn:\n      name: a\n      model: leg\n"),
              FailsWith("MODEL_NOT_FOUND", "s.yaml:13: commands[1].spawn"));
  EXPECT_THAT(load(workshop + "  - animate:\n      entity: robot-0\n      animation: jog\n"),
              FailsWith("CLIP_NOT_FOUND", "s.yaml:13: commands[1].animate"));
  EXPECT_THAT(load("models:\n  - parts/arm.glb\n  - parts/leg.glb"),
              FailsWith("FILE_NOT_FOUND", "s.yaml:3: models[1]: "));
  EXPECT_THAT(load("world:\n  name: w\n  tickHz: -1"),
              FailsWith("INVALID_NUMBER", "s.yaml:3: world: tickHz"));
  EXPECT_THAT(client.ListWorlds().value().worlds(), testing::IsEmpty());
  EXPECT_THAT(client.GetModel("arm"), FailsWith("MODEL_NOT_FOUND", ""));
}

TEST_F(ScenesTest, LoadsMoreThanOneRequestHolds) {
  const TestServer server({"--max-batch", "1000", "--max-request-bytes", "1MiB"});
  const Client client(server.grpc_address());
  std::string text = "commands:\n";
  for (int i = 0; i < 2500; ++i) {
    absl::StrAppendFormat(&text, "- spawn: {name: e%d, attributes: {a: %s}}\n", i,
                          std::string(i < 600 ? 2000 : 1, 'a'));
  }
  EXPECT_THAT(client.LoadScene(folder.Write("s.yaml", text + "- spawn: {name: e7}")),
              FailsWith("ENTITY_EXISTS", "s.yaml:2502: commands[2500].spawn"));
  EXPECT_EQ(client.LoadScene(folder.Write("s.yaml", text)).value().entity_count, 2500);
}

TEST_F(ScenesTest, ABadSceneStopsTheServer) {
  Process server("orrery-server", {"--grpc", "127.0.0.1:0", "--http", "127.0.0.1:0", "--scene",
                                   folder.Write("s.json", "{\n\"comands\": []}")});
  EXPECT_EQ(server.Wait(), 1);
  EXPECT_THAT(server.errors(), testing::HasSubstr("s.json:2: there is no field \"comands\""));
}

}  // namespace
}  // namespace orrery::client
