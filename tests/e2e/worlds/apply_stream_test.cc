#include "tests/e2e/worlds/paused_world.h"

namespace orrery {
namespace {

constexpr int kDriven = 10'000;

v1::ApplyStreamResponse Exchange(rpc::Stream& stream, const v1::ApplyRequest& request) {
  v1::ApplyStreamResponse response;
  EXPECT_TRUE(stream.Write(request));
  EXPECT_TRUE(stream.Read(response));
  return response;
}

// Puts the entity e-N at (N, height, 0).
v1::ApplyRequest Row(double height) {
  v1::ApplyRequest request;
  request.set_world("w");
  v1::SetTransforms& bulk = *request.add_commands()->mutable_set_transforms();
  for (int i = 0; i < kDriven; ++i) {
    bulk.add_entities(absl::StrCat("e-", i));
    for (const double value : {1.0 * i, height, 0.0}) bulk.add_positions(value);
  }
  return request;
}

absl::Status SpawnDriven(const PausedWorld& server) {
  return server
      .Apply(absl::StrCat(R"({"scatter": {"entity": {"name": "e", "model": "walker"}, "count": )",
                          kDriven, R"(, "disc": {"radius": 100}}})"))
      .status();
}

TEST(ApplyStreamTest, AnIdleStreamIsToldThatTheServerStops) {
  PausedWorld server;
  rpc::Stream stream = server.caller().Open("ApplyStream");
  EXPECT_TRUE(Exchange(stream, FromJson<v1::ApplyRequest>(R"({"world": "w"})")).has_applied());
  EXPECT_EQ(server.Stop(), 0);
  EXPECT_THAT(stream.Finish(), FailsWith("SHUTTING_DOWN", ""));
}

TEST(ApplyStreamTest, DrivesTenThousandTransformsAndGoesOnAfterABadBatch) {
  const PausedWorld server;
  ASSERT_OK(SpawnDriven(server));
  rpc::Stream stream = server.caller().Open("ApplyStream");
  EXPECT_TRUE(Exchange(stream, Row(1)).has_applied());

  v1::ApplyRequest bad = Row(2);
  bad.mutable_commands(0)->mutable_set_transforms()->set_positions(3 * kDriven - 1, NAN);
  const v1::ApplyStreamResponse refusal = Exchange(stream, bad);
  EXPECT_EQ(refusal.batch(), 1);
  EXPECT_EQ(refusal.error().reason(), "INVALID_NUMBER");
  EXPECT_EQ(server.PositionOf("e-5"), glm::dvec3(5, 1, 0));

  v1::ApplyRequest last = Row(3);
  last.clear_world();
  const uint64_t revision = Exchange(stream, last).applied().revision();
  EXPECT_EQ(revision, server.Describe().revision());
  EXPECT_EQ(server.PositionOf("e-9999"), glm::dvec3(9999, 3, 0));
  stream.CloseWrites();
  EXPECT_OK(stream.Finish());
}

TEST(ApplyStreamTest, DrivesTenThousandNodes) {
  const PausedWorld server;
  ASSERT_OK(SpawnDriven(server));
  ASSERT_OK_AND_ASSIGN(const auto walker,
                       server.Call<v1::ModelInfo>("GetModel", R"({"name": "walker"})"));
  auto request = FromJson<v1::ApplyRequest>(
      R"({"world": "w", "commands": [{"setNodes": {"axes": [{"y": 1}]}}]})");
  v1::SetNodes& bulk = *request.mutable_commands(0)->mutable_set_nodes();
  bulk.add_nodes(walker.nodes(0).name());
  const uint64_t first_id = server.Entity("e-0").id();
  for (int i = 0; i < kDriven; ++i) {
    bulk.add_ids(first_id + i);
    bulk.add_degrees(static_cast<float>(i % 360));
  }
  rpc::Stream stream = server.caller().Open("ApplyStream");
  EXPECT_TRUE(Exchange(stream, request).has_applied());

  ASSERT_OK_AND_ASSIGN(const auto pose,
                       server.Call<v1::Pose>("GetPose", R"({"world": "w", "entity": "e-9810"})"));
  const auto& matrix = pose.nodes(0).matrix();
  EXPECT_THAT(glm::dvec3(matrix[8], matrix[9], matrix[10]), IsNear(glm::dvec3(1, 0, 0), 1e-5));
}

TEST(ApplyStreamTest, AFeederThatRunsAheadIsAnsweredInOrder) {
  const PausedWorld server;
  rpc::Stream stream = server.caller().Open("ApplyStream");
  constexpr int kBatches = 200;
  for (int i = 0; i < kBatches; ++i) {
    ASSERT_TRUE(stream.Write(FromJson<v1::ApplyRequest>(
        absl::StrCat(R"({"world": "w", "commands": [{"spawn": {"name": "e)", i / 2, "\"}}]}"))));
  }
  stream.CloseWrites();
  int answers = 0;
  for (v1::ApplyStreamResponse response; stream.Read(response); ++answers) {
    EXPECT_EQ(response.batch(), answers);
    EXPECT_EQ(response.has_error(), answers % 2 == 1) << "each name comes twice";
  }
  EXPECT_EQ(answers, kBatches);
  EXPECT_OK(stream.Finish());
}

}  // namespace
}  // namespace orrery
