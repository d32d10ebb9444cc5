#include "client/cpp/client.h"

#include "tests/e2e/harness/test_server.h"
#include "tests/support/files.h"
#include "tests/support/matchers.h"

namespace orrery::client {
namespace {

TEST(ClientTest, SendsAndFetchesWhatIsLargerThanAMessage) {
  const TestServer server;
  const Client client("grpc://" + server.grpc_address() + "/");
  const TemporaryFolder folder;
  std::string obj = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";
  while (obj.size() < 5 << 20) obj += "# " + std::string(997, '.') + "\n";

  std::vector<size_t> steps;
  const auto progress = [&](size_t sent, size_t total) { steps.push_back(100 * sent / total); };
  ASSERT_OK(client.AddModel("big", folder.Write("big.obj", obj), {.progress = progress}));
  EXPECT_THAT(steps, testing::ElementsAre(19, 39, 59, 79, 99, 100));
  ASSERT_OK_AND_ASSIGN(const ModelFile file, client.DownloadModel("big", v1::MODEL_FORMAT_SOURCE));
  EXPECT_EQ(file.filename, "big.obj");
  EXPECT_TRUE(file.bytes == obj);

  ASSERT_OK_AND_ASSIGN(
      const v1::Picture picture,
      client.Thumbnail(FromJson<v1::ThumbnailRequest>(
          R"({"model": "big", "format": "npy", "width": 1100, "quality": "fast"})")));
  EXPECT_GT(picture.data().size(), 1100 * 1100 * 4);
}

TEST(ClientTest, ListsGatherEveryPage) {
  const TestServer server;
  const Client client(server.grpc_address());
  ASSERT_OK(client.CreateWorld("w"));
  ASSERT_OK(client.Apply("w", FromJson<v1::Command>(R"({"scatter": {
    "entity": {"name": "e"}, "count": 2500, "disc": {"radius": 5}}})")));
  ASSERT_OK_AND_ASSIGN(const uint64_t id,
                       client.Spawn("w", FromJson<v1::Spawn>(R"({"name": "z"})")));

  ASSERT_OK_AND_ASSIGN(const auto list, client.ListEntities("w"));
  ASSERT_EQ(list.entities_size(), 2501);
  EXPECT_EQ(list.entities(2500).id(), id);
  EXPECT_EQ(list.next_page_token(), "");
}

TEST(ClientTest, SpatialReadsHaveMethodsOfTheirOwn) {
  const TestServer server;
  const Client client(server.grpc_address());
  ASSERT_OK(client.CreateWorld("w"));
  ASSERT_OK(client.Apply(FromJson<v1::ApplyRequest>(R"({"world": "w", "commands": [
    {"spawn": {"name": "floor", "model": "plane", "solid": true, "transform": {"scale": 20}}},
    {"spawn": {"name": "crate", "model": "box"}}]})")));
  const std::string crate = R"({"world": "w", "entity": "crate")";

  EXPECT_EQ(client.GetEntity(FromJson<v1::GetEntityRequest>(crate + "}"))->model(), "box");
  EXPECT_EQ(client.GetPose(FromJson<v1::GetPoseRequest>(crate + "}"))->nodes_size(), 1);
  EXPECT_TRUE(
      client.Overlap(FromJson<v1::OverlapRequest>(crate + R"(, "other": "floor"})"))->touching());
  const std::string ray = R"({"world": "w", "origin": [0, 5, 0], "direction": [0, -1, 0]})";
  EXPECT_EQ(client.Raycast(FromJson<v1::RaycastRequest>(ray))->hits(0).entity(), "crate");
  const std::string way = R"({"world": "w", "from": [-3, 0, 0], "to": [3, 0, 0]})";
  EXPECT_EQ(client.FindPath(FromJson<v1::FindPathRequest>(way))->length(), 6);
  EXPECT_EQ(client.DescribeToken()->role(), v1::ROLE_ADMIN);
  EXPECT_THAT(client.CloseSession(FromJson<v1::CloseSessionRequest>(R"({"world": "w", "id": 7})")),
              FailsWith("SESSION_NOT_FOUND", "session"));
}

TEST(ClientTest, AFeederReportsABadBatchAndGoesOn) {
  const TestServer server;
  const Client client(server.grpc_address());
  ASSERT_OK(client.CreateWorld("w"));
  EXPECT_OK(client.Feed("w")->Finish());

  std::vector<bool> applied;
  const auto feeder =
      client.Feed("w", [&](const auto& answer) { applied.push_back(answer.has_applied()); });
  for (const std::string name : {"a", "a", "b"}) {
    EXPECT_TRUE(feeder->Write(
        FromJson<v1::ApplyRequest>(R"({"commands": {"spawn": {"name": ")" + name + "\"}}}")));
  }
  EXPECT_THAT(feeder->Finish(), FailsWith("ENTITY_EXISTS", "batch 1"));
  EXPECT_THAT(applied, testing::ElementsAre(true, false, true));
}

TEST(ClientTest, AMistypedMethodNameIsAnError) {
  const TestServer server;
  const Client client(server.grpc_address());
  const v1::GetWorldRequest request;
  const auto is_unknown = FailsWith("UNKNOWN_METHOD", "GetWorld,");
  EXPECT_THAT(client.Call<v1::World>("GetWrold", request).status(), is_unknown);
  EXPECT_THAT(client.caller().Unary<v1::World>("", request).status(), is_unknown);

  auto answers = client.caller().Watch<v1::EventBatch>("WatchEvent", request);
  EXPECT_FALSE(answers.Next());
  EXPECT_THAT(answers.Finish(), is_unknown);

  rpc::Stream stream = client.caller().Open("ApplyStreams");
  EXPECT_FALSE(stream.Write(request));
  stream.CloseWrites();
  stream.Cancel();
  EXPECT_THAT(stream.Finish(), is_unknown);
}

TEST(ClientTest, TellsAnAbsentServerFromARefusal) {
  TestServer server;
  const Client client(server.grpc_address(), {.retry_seconds = 0});
  EXPECT_THAT(client.GetWorld("w"), FailsWith("WORLD_NOT_FOUND", "\"w\""));
  ASSERT_EQ(server.Stop(), 0);
  EXPECT_THAT(client.GetWorld("w"), FailsWith("SERVER_UNREACHABLE", ""));
  EXPECT_THAT(client.UploadModel({}, "bytes"), FailsWith("SERVER_UNREACHABLE", ""));
  EXPECT_THAT(client.Subscribe({}).Finish(), FailsWith("SERVER_UNREACHABLE", ""));
}

}  // namespace
}  // namespace orrery::client
